-- Metamethods and the table library.
-- luacheck: read globals metafield
local M = {}

--- M.rawlen
M.rawlen = rawget(_G, "rawlen") or function(value) return #value end

--- M.getn
function M.getn(list)
  return M.rawlen(list)
end

--- M.len unless table_len_metamethod
-- `#`, without the `__len` of a table.
function M.len(value)
  return type(value) == "table" and M.rawlen(value) or #value
end

--- M.len when table_len_metamethod
-- `#`, with the `__len` of a table.
function M.len(value)
  local handler = type(value) == "table" and metafield(value, "__len")
  if handler then return (handler(value, value)) end
  return #value
end

--- M.eq when eq_needs_same_handler
-- `==`, which uses `__eq` only if both operands have the same one.
function M.eq(a, b)
  return rawequal(a, b) or rawequal(metafield(a, "__eq"), metafield(b, "__eq")) and a == b
end

--- M.eq unless eq_needs_same_handler
-- `==`, which uses the `__eq` of either operand.
function M.eq(a, b)
  local handler = type(a) == type(b) and not rawequal(a, b) and (metafield(a, "__eq") or metafield(b, "__eq"))
  if handler then return not not handler(a, b) end
  return a == b
end

--- M.lt
function M.lt(a, b)
  local handler = metafield(a, "__lt") or metafield(b, "__lt")
  if handler then return not not handler(a, b) end
  return a < b
end

--- M.gt
function M.gt(a, b)
  return M.lt(b, a)
end

--- M.le
-- `<=`, which falls back on `__lt`.
function M.le(a, b)
  local handler = metafield(a, "__le") or metafield(b, "__le")
  if handler then return not not handler(a, b) end
  if metafield(a, "__lt") or metafield(b, "__lt") then return not M.lt(b, a) end
  return a <= b
end

--- M.ge
function M.ge(a, b)
  return M.le(b, a)
end

--- M.pairs unless pairs_metamethod
-- `pairs`, without `__pairs`.
function M.pairs(t)
  return next, t, nil
end

--- M.pairs when pairs_metamethod
-- `pairs`, with `__pairs`.
function M.pairs(t)
  local step, state, first = (metafield(t, "__pairs") or pairs)(t)
  return step, state, first
end

--- next_item unless iterates_any_value
-- The step of `ipairs`, without `__index`.
local function next_item(list, index)
  local item = rawget(list, index + 1)
  if item ~= nil then return index + 1, item end
end

--- next_item when iterates_any_value
-- The step of `ipairs`, with `__index`.
local function next_item(list, index)
  local item = list[index + 1]
  if item ~= nil then return index + 1, item end
end

--- M.ipairs unless any_ipairs_metamethod
function M.ipairs(list)
  return next_item, list, 0
end

--- M.ipairs when any_ipairs_metamethod
function M.ipairs(list)
  local handler = metafield(list, "__ipairs")
  if handler then return handler(list) end
  return next_item, list, 0
end

--- get_item unless table_metamethods
local get_item = rawget

--- get_item when table_metamethods
local function get_item(list, index)
  return list[index]
end

--- set_item unless table_metamethods
local set_item = rawset

--- set_item when table_metamethods
local function set_item(list, index, item)
  list[index] = item
end

--- M.insert
function M.insert(list, ...)
  local position, item = ...
  local size = M.len(list)
  if select("#", ...) == 1 then position, item = size + 1, position end
  for index = size, position, -1 do set_item(list, index + 1, get_item(list, index)) end
  set_item(list, position, item)
end

--- M.remove
function M.remove(list, position)
  local size = M.len(list)
  position = position or size
  if position < 1 or position > size then return end
  local item = get_item(list, position)
  for index = position, size - 1 do set_item(list, index, get_item(list, index + 1)) end
  set_item(list, size, nil)
  return item
end

--- M.concat
function M.concat(list, separator, first, last)
  local items = {}
  first, last = first or 1, last or M.len(list)
  for index = first, last do items[index] = M.text(get_item(list, index)) end
  return table.concat(items, separator, first, last)
end

--- M.unpack_list
function M.unpack_list(list, first, last)
  local items = {}
  first, last = first or 1, last or M.len(list)
  for index = first, last do items[index] = get_item(list, index) end
  return M.unpack(items, first, last)
end

--- M.maxn
function M.maxn(t)
  local largest = 0
  for key in next, t do
    if type(key) == "number" and key > largest then largest = key end
  end
  return largest
end

--- M.last
-- `#`, but of a list with holes the position of its last item.
function M.last(value)
  local last = M.len(value)
  if type(value) ~= "table" or metafield(value, "__len") then return last end
  for key in next, value do
    if type(key) == "number" and key > last and key % 1 == 0 then last = key end
  end
  return last
end

--- M.unpack_all
function M.unpack_all(list, first, last)
  return M.unpack(list, first or 1, last or M.last(list))
end

--- M.foreach
function M.foreach(t, visit)
  for key, value in next, t do
    local result = visit(key, value)
    if result ~= nil then return result end
  end
end

--- M.foreachi
function M.foreachi(list, visit)
  for index = 1, M.rawlen(list) do
    local result = visit(index, rawget(list, index))
    if result ~= nil then return result end
  end
end

--- M.move
M.move = table.move or function(source, first, last, to, target)
  target = target or source
  local from, limit, step = 0, last - first, 1
  if to > first then from, limit, step = limit, from, -1 end
  for offset = from, limit, step do target[to + offset] = source[first + offset] end
  return target
end

--- M.create
M.create = table.create or function() return {} end

--- (end)
return M
