-- Each program has globals and libraries of its own, since it may replace them.
local function new_environment()
  local environment = {
    emit = emit, assert = assert, error = error, pcall = pcall, xpcall = xpcall, select = select, type = type,
    ipairs = ipairs, pairs = pairs, next = next, rawget = rawget, rawset = rawset, rawequal = rawequal,
    getmetatable = getmetatable, setmetatable = setmetatable, tonumber = tonumber, tostring = tostring,
    collectgarbage = collectgarbage, setfenv = setfenv, getfenv = getfenv, unpack = table.unpack or unpack,
    coroutine = {
      close = coroutine.close, create = coroutine.create, resume = coroutine.resume, status = coroutine.status,
      wrap = coroutine.wrap, yield = coroutine.yield,
    },
    debug = {
      getinfo = debug.getinfo, getlocal = debug.getlocal, setlocal = debug.setlocal, setupvalue = debug.setupvalue,
      sethook = debug.sethook,
    },
    math = {
      abs = math.abs, ceil = math.ceil, cos = math.cos, floor = math.floor, fmod = math.fmod, huge = math.huge,
      max = math.max, min = math.min, modf = math.modf, sin = math.sin, sqrt = math.sqrt, type = math.type,
      maxinteger = math.maxinteger, mininteger = math.mininteger, tointeger = math.tointeger,
    },
    string = {
      byte = string.byte, char = string.char, find = string.find, format = string.format, len = string.len,
      sub = string.sub,
    },
    table = { concat = table.concat, insert = table.insert, remove = table.remove, sort = table.sort },
  }
  environment._G = environment
  return environment
end
