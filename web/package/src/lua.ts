import { compile } from "#compile";
import type { LuaFunction, LuaTable } from "./references.js";
import { Runtime } from "./runtime.js";
import { State, type Streams } from "./state.js";
import type { Callback, LuaValue } from "./values.js";

export type LuaVersion = "5.1" | "5.2" | "5.3" | "5.4" | "5.5";

export interface LuaOptions extends Streams {
  /** The default is 5.4. */
  version?: LuaVersion;
  /** Turns off the deprecated compatibility options of the version's stock build. */
  strict?: boolean;
  /** Leaves out `io`, most of `os` and `debug`, and the loading of binary chunks. It sets no limits. */
  sandbox?: boolean;
  /** The bytes that the state may hold. Scripts can catch the error. */
  memoryLimit?: number;
  /** The instructions of each call from JavaScript. Scripts cannot catch the error. */
  instructionLimit?: number;
  /** The milliseconds of each call from JavaScript, with its waiting. Scripts cannot catch the error. */
  timeout?: number;
  /** `moonphase.wasm`, where it is not to be loaded from beside the package's script. */
  module?: WebAssembly.Module;
}

export interface ChunkOptions {
  /** What error messages call the code. The default is `script`. */
  name?: string;
}

const LIMITS = ["memoryLimit", "instructionLimit", "timeout"] as const;
const OPTIONS: readonly string[] = [...LIMITS, "version", "strict", "sandbox", "module", "stdout", "stderr"];

let ownModule: Promise<WebAssembly.Module> | undefined;
const runtimes = new WeakMap<WebAssembly.Module, Promise<Runtime>>();

/** Browsers allow only about a hundred instances, so states share one for as long as it works. */
async function runtimeOf(given: WebAssembly.Module | undefined): Promise<Runtime> {
  const forget = (error: unknown) => {
    ownModule = undefined;
    throw error;
  };
  const module = given ?? (await (ownModule ??= compile().catch(forget)));
  if ((await runtimes.get(module))?.breakdown) runtimes.delete(module);
  const runtime = runtimes.get(module) ?? Runtime.start(module);
  runtimes.set(module, runtime);
  return runtime;
}

/** A limit that is misspelt or no number would otherwise be no limit. */
function check(options: LuaOptions): void {
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw new TypeError(`there is no option "${unknown}"`);
  const bad = LIMITS.find((name) => options[name] !== undefined && !(typeof options[name] === "number" && options[name] >= 0));
  if (bad) throw new RangeError(`${bad} must be a number that is not negative`);
}

/** A Lua state. It lasts until it is closed. */
export class Lua {
  readonly #state: State;
  /** The table of global variables. */
  readonly globals: LuaTable;

  private constructor(state: State) {
    this.#state = state;
    this.globals = state.perform("globals")[0] as LuaTable;
  }

  static async create(options: LuaOptions = {}): Promise<Lua> {
    check(options);
    const { version = "5.4", sandbox = false, strict = false, memoryLimit = -1, instructionLimit = -1, timeout } = options;
    const state = new State(await runtimeOf(options.module), options, timeout);
    state.runtime.setText(String(version));
    state.enter((functions) => functions.open(state.id, sandbox, strict, memoryLimit, instructionLimit, timeout ?? -1));
    return new Lua(state);
  }

  /** Compiles a chunk without running it. */
  load(code: string | Uint8Array, { name = "script" }: ChunkOptions = {}): LuaFunction {
    return this.#state.perform("load", code, name)[0] as LuaFunction;
  }

  /** Runs a chunk, and gives all its results. */
  run(code: string | Uint8Array, options?: ChunkOptions): LuaValue[] {
    const chunk = this.load(code, options);
    try {
      return chunk.call();
    } finally {
      chunk.release();
    }
  }

  /** As `run`, and the chunk may call functions that are `waiting`. */
  async runAsync(code: string | Uint8Array, options?: ChunkOptions): Promise<LuaValue[]> {
    const chunk = this.load(code, options);
    return chunk.callAsync().finally(() => chunk.release());
  }

  /** The value of an expression, or the first result of a chunk. */
  eval(code: string | Uint8Array, { name = "script" }: ChunkOptions = {}): LuaValue {
    return this.#state.perform("eval", code, name)[0];
  }

  /** Gives `require` a module: its Lua source, or a function that returns it. */
  preload(name: string, module: string | Uint8Array | Callback): void {
    this.#state.perform("preload", name, typeof module === "function" ? module : this.load(module, { name }));
  }

  /** Copies an array, a plain object or a `Map` into a new table. */
  createTable(contents: object = {}): LuaTable {
    const [table] = this.#state.perform("identity", contents);
    if ((table as LuaTable | undefined)?.type !== "table") throw new TypeError("a table needs an array, a plain object or a Map");
    return table as LuaTable;
  }

  /** The bytes that count towards the memory limit, garbage included. */
  get usedMemory(): number {
    return this.#state.perform("used_memory")[0] as number;
  }

  collectGarbage(): void {
    this.#state.perform("collect_garbage");
  }

  /** Runs its finalizers, rejects the calls that wait, and frees its memory. */
  close(): void {
    this.#state.close();
  }
}
