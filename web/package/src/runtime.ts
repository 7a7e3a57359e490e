// The instance of the WebAssembly module that states share. `web/runtime` is the other half, and has the protocol.

import { ConsoleStdout, File, OpenFile, WASI } from "@bjorn3/browser_wasi_shim";
import { LuaError, type LuaErrorKind } from "./error.js";
import { Objects } from "./objects.js";
import type { State } from "./state.js";
import type { Callback, LuaValue } from "./values.js";

/** The exports that take a state and a number of operands. */
export type Operation =
  | "globals" | "load" | "eval" | "call" | "identity" | "get" | "set" | "length" | "entries" | "display" | "preload"
  | "collect_garbage" | "used_memory" | "push_sequence" | "push_table";

type Functions = Record<Operation, (state: number, count: number) => void> & {
  open(state: number, isSandbox: boolean, isStrict: boolean, memory: number, instructions: number, milliseconds: number): void;
  close(state: number): void;
  release(state: number, id: number): void;
  text_room(length: number): number;
  operand_count(): number;
  keep_operands(count: number): void;
  push_nil(): void;
  push_boolean(value: boolean): void;
  push_float(value: number): void;
  push_number(value: number): void;
  push_integer(state: number, value: bigint): void;
  push_text(state: number): void;
  push_reference(state: number, id: number): void;
  push_object(state: number, object: number): void;
  push_function(state: number, object: number): void;
  push_async_function(state: number, object: number): void;
  spawn(state: number, count: number, task: number): void;
  poll(state: number, task: number): void;
  settle(state: number, wait: number, status: number): void;
};

const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

function decode(bytes: Uint8Array): string | Uint8Array {
  try {
    return strictDecoder.decode(bytes);
  } catch {
    return bytes.slice();
  }
}

export class Runtime {
  readonly objects = new Objects();
  functions!: Functions;
  /** Why the instance can no longer be used. */
  breakdown: LuaError | undefined;
  /** A sink runs in the middle of C's output, which all states share, so it may not use any of them. */
  isInSink = false;
  #memory!: WebAssembly.Memory;
  /** What Lua has handed over, and nothing has taken yet. */
  readonly #given: LuaValue[] = [];
  #failure: LuaError | undefined;
  /** Only while the module runs. */
  #state!: State;
  #lastId = 0;

  static async start(module: WebAssembly.Module): Promise<Runtime> {
    const runtime = new Runtime();
    const streams = (["stdout", "stderr"] as const).map((name) => new ConsoleStdout((bytes) => runtime.#state.write(name, bytes)));
    const wasi = new WASI([], [], [new OpenFile(new File([])), ...streams], { debug: false });
    const { exports } = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: wasi.wasiImport, host: runtime.#imports() });
    runtime.#memory = exports.memory as WebAssembly.Memory;
    const named = Object.entries(exports).map(([name, value]) => [name.replace("moonphase_", ""), value]);
    runtime.functions = Object.fromEntries(named) as Functions;
    wasi.initialize({ exports: { ...exports, memory: runtime.#memory } });
    return runtime;
  }

  /** For a state or a task. */
  newId(): number {
    return ++this.#lastId;
  }

  /** Has `work` call an export for `state`, and gives what that hands over. */
  enter(state: State, work: (functions: Functions) => void): LuaValue[] {
    if (this.breakdown) throw this.breakdown;
    const outer = this.#state;
    const start = this.#given.length;
    this.#state = state;
    try {
      work(this.functions);
    } catch (cause) {
      // The module's frames have gone without cleaning up.
      throw (this.breakdown ??= new LuaError("Misuse", `the runtime has broken down: ${String(cause)}`, undefined, "", { cause }));
    } finally {
      this.#state = outer;
    }
    const results = this.#given.splice(start);
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
    return results;
  }

  /** Writes the text that the next export takes. */
  setText(text: string | Uint8Array): void {
    const bytes = typeof text === "string" ? encoder.encode(text) : text;
    const start = this.functions.text_room(bytes.length);
    if (!start) throw new LuaError("Memory", "not enough memory");
    new Uint8Array(this.#memory.buffer, start, bytes.length).set(bytes);
  }

  #take(count: number): LuaValue[] {
    return this.#given.splice(this.#given.length - count);
  }

  #imports(): WebAssembly.ModuleImports {
    const give = (value: LuaValue) => void this.#given.push(value);
    const callback = (id: number) => this.objects.get(id) as Callback;
    return {
      give_nil: () => give(undefined),
      give_boolean: (value: number) => give(value !== 0),
      give_integer: give,
      give_number: give,
      give_string: (start: number, length: number) => give(decode(new Uint8Array(this.#memory.buffer, start, length))),
      give_reference: (kind: number, id: number) => give(this.#state.reference(kind, id)),
      give_object: (id: number) => give(this.objects.get(id) as LuaValue),
      take_back: (count: number) => void this.#take(count),
      fail: () => {
        const [kind, message, traceback, value, cause] = this.#take(5);
        const options = kind === "External" ? { cause } : undefined;
        this.#failure = new LuaError(kind as LuaErrorKind, message as string, value, traceback as string, options);
      },
      invoke: (id: number, count: number) => this.#state.invoke(callback(id), this.#take(count)),
      begin: (id: number, count: number, wait: number) => this.#state.tasks.begin(callback(id), this.#take(count), wait),
      wake: (task: number) => this.#state.tasks.wake(task),
      forget: (id: number) => this.objects.forget(id),
    };
  }
}
