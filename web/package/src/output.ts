/** One of a state's standard streams. Without a sink, each line goes to the console. */
export class Output {
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #line = "";

  constructor(
    readonly sink: ((text: string) => void) | undefined,
    readonly log: (line: string) => void,
  ) {}

  write(bytes: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: true });
    if (this.sink) return text ? this.sink(text) : undefined;
    const lines = text.split("\n");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() ?? "";
    for (const line of lines) this.log(line);
  }

  /** Shows a last line that has no end. */
  close(): void {
    if (this.#line) this.log(this.#line);
    this.#line = "";
  }
}
