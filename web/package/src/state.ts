// A state as the package's classes use it: its values on their way in and out, and its calls of JavaScript.

import { LuaError } from "./error.js";
import { Output } from "./output.js";
import { LuaFunction, LuaReference, LuaTable, idOf } from "./references.js";
import type { Operation, Runtime } from "./runtime.js";
import { Tasks } from "./tasks.js";
import { type Callback, Float, type LuaValue, Multiple, Waiting } from "./values.js";

/** As in the Rust crate. It ends a cycle too. */
const MAX_DEPTH = 128;

/** The statuses of a function that has failed. `web/runtime/src/callbacks.rs` has their operands. */
const THREW = -1;
const RAISED = -2;

export interface Streams {
  /** Gets what scripts write to standard output, in pieces. Without it, each line goes to `console.log`. */
  stdout?: (text: string) => void;
  /** The same for standard error, warnings and `console.error`. */
  stderr?: (text: string) => void;
}

const isPlain = (value: object) => [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);

function messageOf(thrown: unknown): string {
  try {
    return String(thrown instanceof Error ? thrown.message : thrown);
  } catch {
    return "a JavaScript function has failed";
  }
}

export class State {
  readonly id: number;
  readonly tasks: Tasks;
  isClosed = false;
  readonly #outputs: Record<keyof Streams, Output>;
  /** What a sink has thrown. It may not pass through the module, so it waits until that has returned. */
  #sinkFailure: { thrown: unknown } | undefined;
  /** How many calls of the module are under way for it. */
  #depth = 0;
  /** Each with how often it has been handed over and not released. */
  readonly #references = new Map<number, { handle: WeakRef<LuaReference>; holds: number }>();
  readonly #reaper = new FinalizationRegistry((id: number) => {
    // Lua may have handed the value over again since.
    if (!this.#references.get(id)?.handle.deref()) this.#forget(id);
  });

  constructor(
    readonly runtime: Runtime,
    streams: Streams,
    timeout: number | undefined,
  ) {
    this.id = runtime.newId();
    this.tasks = new Tasks(this, timeout);
    this.#outputs = {
      stdout: new Output(streams.stdout, (line) => console.log(line)),
      stderr: new Output(streams.stderr, (line) => console.error(line)),
    };
  }

  #checkAccess(): void {
    if (this.isClosed) throw new LuaError("Misuse", "the state is closed");
    if (this.runtime.isInSink) throw new LuaError("Misuse", "a function for output cannot use a state");
  }

  enter(work: (functions: Runtime["functions"]) => void): LuaValue[] {
    this.#checkAccess();
    let results: LuaValue[];
    this.#depth++;
    try {
      results = this.runtime.enter(this, work);
    } finally {
      this.#depth--;
    }
    // From a nested call, a script could catch it.
    const failure = this.#depth === 0 && this.#sinkFailure;
    if (!failure) return results;
    this.#sinkFailure = undefined;
    throw failure.thrown;
  }

  perform(operation: Operation, ...operands: unknown[]): LuaValue[] {
    const count = this.pushAll(operands);
    return this.enter((functions) => functions[operation](this.id, count));
  }

  /** Pushes all of them or none, and tells how many they are. */
  pushAll(values: unknown[]): number {
    this.#checkAccess();
    const { functions } = this.runtime;
    const before = functions.operand_count();
    try {
      for (const value of values) this.#push(value, 0);
      return values.length;
    } catch (error) {
      functions.keep_operands(before);
      throw error;
    }
  }

  #push(value: unknown, depth: number): void {
    const { functions } = this.runtime;
    if (value === undefined || value === null) functions.push_nil();
    else if (typeof value === "number") functions.push_number(value);
    else if (typeof value === "boolean") functions.push_boolean(value);
    else if (typeof value === "bigint") this.#pushInteger(value);
    else if (typeof value === "string" || value instanceof Uint8Array) this.#pushText(value);
    else if (value instanceof LuaReference) this.#pushReference(value);
    else if (value instanceof Float) functions.push_float(value.value);
    else if (value instanceof Multiple) throw new LuaError("Conversion", "only a function's result can be multiple values");
    else if (value instanceof Waiting) this.#pushHeld("push_async_function", value.callback);
    else if (typeof value === "function") this.#pushHeld("push_function", value);
    else if (Array.isArray(value)) this.#pushTable("push_sequence", value, value.length, depth);
    else if (value instanceof Map) this.#pushTable("push_table", [...value].flat(), value.size, depth);
    else if (typeof value === "object" && isPlain(value)) this.#push(new Map(Object.entries(value)), depth);
    else this.#pushHeld("push_object", value);
  }

  #pushInteger(value: bigint): void {
    if (BigInt.asIntN(64, value) !== value) throw new LuaError("Conversion", `${value} does not fit in 64 bits`);
    this.enter((functions) => functions.push_integer(this.id, value));
  }

  #pushText(text: string | Uint8Array): void {
    this.runtime.setText(text);
    this.enter((functions) => functions.push_text(this.id));
  }

  #pushReference(reference: LuaReference): void {
    const id = idOf(reference);
    if (this.#references.get(id)?.handle.deref() !== reference) {
      throw new LuaError("Misuse", "the value has been released, or belongs to another state");
    }
    this.enter((functions) => functions.push_reference(this.id, id));
  }

  #pushHeld(kind: "push_function" | "push_async_function" | "push_object", value: unknown): void {
    this.enter((functions) => functions[kind](this.id, this.runtime.objects.hold(value)));
  }

  #pushTable(kind: "push_sequence" | "push_table", parts: unknown[], count: number, depth: number): void {
    if (depth >= MAX_DEPTH) throw new LuaError("Conversion", `the value contains itself, or has over ${MAX_DEPTH} levels`);
    // By index, since a getter among the parts might change their number.
    const total = parts.length;
    for (let index = 0; index < total; index++) this.#push(parts[index], depth + 1);
    this.enter((functions) => functions[kind](this.id, count));
  }

  /** The one object that stands for a value which stays in Lua. `kind` is a `Kind` of `web/runtime/src/host.rs`. */
  reference(kind: number, id: number): LuaReference {
    const entry = this.#references.get(id);
    const known = entry?.handle.deref();
    if (entry && known) {
      entry.holds++;
      return known;
    }
    const made = new ([LuaTable, LuaFunction][kind] ?? LuaReference)(this, id, (["table", "function", "thread", "userdata"] as const)[kind]);
    this.#references.set(id, { handle: new WeakRef(made), holds: 1 });
    this.#reaper.register(made, id);
    return made;
  }

  release(id: number): void {
    const entry = this.#references.get(id);
    if (!entry) return;
    this.#checkAccess();
    if (--entry.holds === 0) this.#forget(id);
  }

  #forget(id: number): void {
    if (this.#references.delete(id) && !this.runtime.breakdown) this.enter((functions) => functions.release(this.id, id));
  }

  invoke(callback: Callback, values: LuaValue[]): number {
    return this.reply(() => {
      const result = callback(...(values as never[]));
      if (result instanceof Promise) throw new TypeError("the function returns a promise, so it must be given as waiting(function)");
      return result;
    });
  }

  /** Pushes what `outcome` returns or throws, and gives the status. It throws nothing itself. */
  reply(outcome: () => unknown): number {
    try {
      const result = outcome();
      return this.pushAll(result instanceof Multiple ? result.values : result === undefined ? [] : [result]);
    } catch (thrown) {
      return this.#pushFailure(thrown);
    }
  }

  #pushFailure(thrown: unknown): number {
    const isLuas = thrown instanceof LuaError && thrown.kind === "Runtime";
    try {
      this.pushAll([isLuas ? thrown.value : messageOf(thrown)]);
      if (isLuas) return RAISED;
      this.runtime.functions.push_number(this.runtime.objects.hold(thrown));
      return THREW;
    } catch {
      // The state is closed, or has no memory for the message.
      this.runtime.functions.push_nil();
      return RAISED;
    }
  }

  write(stream: keyof Streams, bytes: Uint8Array): void {
    this.runtime.isInSink = true;
    try {
      this.#outputs[stream].write(bytes);
    } catch (thrown) {
      this.#sinkFailure ??= { thrown };
    }
    this.runtime.isInSink = false;
  }

  close(): void {
    if (this.isClosed) return;
    this.#checkAccess();
    try {
      if (!this.runtime.breakdown) this.enter((functions) => functions.close(this.id));
    } finally {
      this.isClosed = true;
      this.#references.clear();
      this.tasks.abandon();
      for (const output of Object.values(this.#outputs)) output.close();
    }
  }
}
