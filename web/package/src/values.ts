import type { LuaReference } from "./references.js";

/**
 * A value that has come from Lua. An integer is a `bigint` only where a `number` would not be exact, and a string is
 * a `Uint8Array` only where it is not UTF-8. Any other object is one that JavaScript has given to Lua.
 */
export type LuaValue = undefined | boolean | number | bigint | string | Uint8Array | LuaReference | object;

/** A value whose tables have been copied. */
export type PlainValue = LuaValue | PlainValue[] | { [key: string]: PlainValue } | Map<PlainValue, PlainValue>;

/** The arguments are whatever the script passes, so a function that cares must check them. */
export type Callback = (...values: never[]) => unknown;

export class Float {
  constructor(readonly value: number) {}
}

export class Multiple {
  constructor(readonly values: unknown[]) {}
}

export class Waiting {
  constructor(readonly callback: Callback) {}
}

/** Has a whole number go to Lua as a float rather than as an integer. */
export const float = (value: number): Float => new Float(value);

/** What a function returns to give Lua several results, or none. */
export const multiple = (...values: unknown[]): Multiple => new Multiple(values);

/** Has scripts wait for the promise that a function returns. They must run under `runAsync` or `callAsync`. */
export const waiting = (callback: Callback): Waiting => new Waiting(callback);
