-- Each program has globals and libraries of its own, since it may replace them.
local function new_environment()
  return {
    emit = emit, assert = assert, error = error, pcall = pcall, xpcall = xpcall, select = select, type = type,
    ipairs = ipairs, pairs = pairs, next = next, rawget = rawget, rawset = rawset, rawequal = rawequal,
    getmetatable = getmetatable, setmetatable = setmetatable, tonumber = tonumber, tostring = tostring,
    collectgarbage = collectgarbage, setfenv = setfenv, getfenv = getfenv, unpack = table.unpack or unpack,
    coroutine = coroutine, debug = debug,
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
end

for_each_program(function(source)
  local environment = new_environment()
  environment._G = environment
  run_in(environment, source)
end)
