export { LuaError, type LuaErrorKind } from "./error.js";
export { Lua, type ChunkOptions, type LuaOptions, type LuaVersion } from "./lua.js";
export { LuaFunction, LuaReference, LuaTable } from "./references.js";
export { float, multiple, waiting, type LuaValue, type PlainValue } from "./values.js";
