// The values that stay in Lua.

import type { State } from "./state.js";
import type { LuaValue, PlainValue } from "./values.js";

export let idOf: (reference: LuaReference) => number;
let stateOf: (reference: LuaReference) => State;

/** Keeps a Lua value alive. One value has one such object, so `===` compares them. */
export class LuaReference {
  readonly #state: State;
  readonly #id: number;

  static {
    idOf = (reference) => reference.#id;
    stateOf = (reference) => reference.#state;
  }

  /** @internal */
  constructor(
    state: State,
    id: number,
    readonly type: "table" | "function" | "thread" | "userdata",
  ) {
    this.#state = state;
    this.#id = id;
  }

  /** What Lua's `tostring` gives. */
  toString(): string {
    return this.#state.perform("display", this)[0] as string;
  }

  /** Lets go of the value without waiting for JavaScript's collector, once it is released as often as Lua has given it. */
  release(): void {
    this.#state.release(this.#id);
  }
}

export class LuaFunction extends LuaReference {
  /** Gives all its results. */
  call(...values: unknown[]): LuaValue[] {
    return stateOf(this).perform("call", this, ...values);
  }

  /** As `call`, and the function may call those that are `waiting`. */
  callAsync(...values: unknown[]): Promise<LuaValue[]> {
    return stateOf(this).tasks.spawn([this, ...values]);
  }
}

export class LuaTable extends LuaReference {
  /** As `table[key]` in Lua, with metamethods. */
  get(key: unknown): LuaValue {
    return stateOf(this).perform("get", this, key)[0];
  }

  /** As `table[key] = value`. */
  set(key: unknown, value: unknown): void {
    stateOf(this).perform("set", this, key, value);
  }

  /** As `#table`. */
  get length(): number {
    return Number(stateOf(this).perform("length", this)[0]);
  }

  /** The keys and values that `next` finds now. */
  entries(): [LuaValue, LuaValue][] {
    const flat = stateOf(this).perform("entries", this);
    return Array.from({ length: flat.length / 2 }, (_, index) => [flat[2 * index], flat[2 * index + 1]]);
  }

  /**
   * Copies it and the tables within it. One whose keys are 1 to n, or that is empty, becomes an array. One whose keys
   * are all strings becomes an object, and any other a `Map`. Tables that are shared or contain themselves stay so.
   */
  toJS(): PlainValue {
    const copies = new Map<LuaTable, PlainValue>();
    // A list of work rather than recursion, since a script chooses the depth.
    const fillings: (() => void)[] = [];
    const copy = (value: LuaValue): PlainValue => {
      if (!(value instanceof LuaTable)) return value;
      if (!copies.has(value)) {
        const entries = value.entries();
        const [empty, store] = containerFor(entries.map(([key]) => key));
        copies.set(value, empty);
        fillings.push(() => entries.forEach(([key, item]) => store(copy(key), copy(item))));
      }
      return copies.get(value);
    };
    const result = copy(this);
    while (fillings.length) fillings.pop()?.();
    return result;
  }
}

function containerFor(keys: LuaValue[]): [PlainValue, (key: PlainValue, value: PlainValue) => void] {
  if (keys.every((key) => typeof key === "number" && Number.isInteger(key) && key >= 1 && key <= keys.length)) {
    const array: PlainValue[] = new Array<PlainValue>(keys.length).fill(undefined);
    return [array, (key, value) => (array[(key as number) - 1] = value)];
  }
  if (keys.every((key) => typeof key === "string")) {
    const object = {};
    // An assignment to `__proto__` would change the object's prototype.
    const field = { configurable: true, enumerable: true, writable: true };
    return [object, (key, value) => Object.defineProperty(object, key as string, { ...field, value })];
  }
  const map = new Map<PlainValue, PlainValue>();
  return [map, (key, value) => map.set(key, value)];
}
