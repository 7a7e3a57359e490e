import type { LuaValue } from "./values.js";

/** As `ErrorKind` of the Rust crate. `External` is what a JavaScript function has thrown, which is the error's `cause`. */
export type LuaErrorKind =
  | "Syntax"
  | "Runtime"
  | "Memory"
  | "InstructionLimit"
  | "Timeout"
  | "Conversion"
  | "External"
  | "Misuse";

/** An error that no script has caught. */
export class LuaError extends Error {
  override readonly name = "LuaError";

  constructor(
    readonly kind: LuaErrorKind,
    message: string,
    /** What was raised, such as the table of `error({ code = 404 })`. */
    readonly value: LuaValue = message,
    /** Lua's traceback, or an empty string. */
    readonly traceback = "",
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
