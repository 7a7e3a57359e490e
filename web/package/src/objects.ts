/** The JavaScript values that Lua holds. A value has one id, however often it is held. */
export class Objects {
  readonly #entries = new Map<number, { value: unknown; holders: number }>();
  readonly #ids = new Map<unknown, number>();
  readonly #freeIds: number[] = [];

  /** Each call needs one of `forget`. */
  hold(value: unknown): number {
    const id = this.#ids.get(value) ?? this.#freeIds.pop() ?? this.#entries.size;
    const holders = (this.#entries.get(id)?.holders ?? 0) + 1;
    this.#entries.set(id, { value, holders });
    this.#ids.set(value, id);
    return id;
  }

  get(id: number): unknown {
    return this.#entries.get(id)?.value;
  }

  forget(id: number): void {
    const entry = this.#entries.get(id);
    if (!entry || --entry.holders > 0) return;
    this.#entries.delete(id);
    this.#ids.delete(entry.value);
    this.#freeIds.push(id);
  }
}
