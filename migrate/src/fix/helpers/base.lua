-- What the other helpers build on.
local M = {}

--- M.unpack
M.unpack = table.unpack or unpack

--- M.pack
function M.pack(...)
  return { n = select("#", ...), ... }
end

--- M.loadstring
M.loadstring = rawget(_G, "loadstring") or load

--- M.searchers
M.searchers = package.searchers or package.loaders

--- M.atan2
M.atan2 = math.atan2 or math.atan

--- M.field
-- A field of a standard library, or the helper that stands for it.
function M.field(library, key)
  local value = library[key]
  if value == nil then return M[key] end
  return value
end

--- M.method
function M.method(object, name)
  return function(...) return object[name](object, ...) end
end

--- metafield
local function metafield(value, name)
  local metatable = debug.getmetatable(value)
  return metatable and rawget(metatable, name)
end

--- is_integer
local function is_integer(x)
  return math.type ~= nil and math.type(x) == "integer"
end

--- (end)
return M
