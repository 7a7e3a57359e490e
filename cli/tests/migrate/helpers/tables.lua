-- The cases for metamethods and the table library.
local case, random, values, is = ...
local SINCE_52 = "5.2 5.3 5.4 5.5"

local function anything()
  return random.pick(nil, false, 1, 2.5, "text")
end

local function anythings()
  return random.several(0, 4, anything)
end

case { "pack", real = "table.pack or function(...) return { n = select('#', ...), ... } end", inputs = anythings }
case { "method", real = "function(object) return function(...) return object:name(...) end end", inputs = anythings,
  use = function(f, ...) return f({ name = function(...) return ... end }, "name")(...) end }
case { "field", real = "function(library, key) return library[key] end", inputs = function()
  return random.pick("math", "table"), random.pick("floor", "sort", "nothing", 1)
end, use = function(f, name, key) return type(f(_G[name], key, {})) end }
case { "field", real = "function(library, key) return library[key] end", olds = "5.1 5.2 luajit", calls = 1,
  use = function(f) return f(table, "maxn", { maxn = function() return 7 end })({ [7] = true }) end }

-- Calls change lists, so each is made from its size and its events. Its metamethods reach two items further.
local function list_of(size, events)
  if type(size) == "table" then return setmetatable({}, getmetatable(size)) end
  if type(size) ~= "number" then return size end
  local list, metatable = {}, {}
  for index = 1, size do list[index] = index % 3 == 0 and index + 0.5 or "item" .. index end
  local handlers = {
    len = function() return size + 2 end,
    index = function(_, key) return type(key) == "number" and key <= size + 2 and "inherited" or nil end,
    newindex = function(_, key, item) values.log("newindex", key, item) end,
    pairs = function() return next, { key = "by __pairs" }, nil end,
    ipairs = function() return next, { key = "by __ipairs" }, nil end,
  }
  for event in events:gmatch("%S+") do metatable["__" .. event] = handlers[event] end
  return setmetatable(list, metatable)
end

local function lists(...)
  local events = random.joined(3, { "len ", "index ", "newindex ", "pairs ", "ipairs " })
  return select("#", ...) == 0 and random.chance(10) or random.between(0, 5), events, ...
end

local function on_list(f, size, events, ...)
  local list = list_of(size, events)
  return list, f(list, ...)
end

-- LuaJIT's `remove` neither cuts off a fraction nor refuses it.
local function position()
  return random.chance(10) and random.pick(is("luajit") and 1 or 1.5, "2", "x", nil) or random.between(-1, 8)
end

local function list_case(name, real, olds, more)
  case { name, real = real, olds = olds, use = on_list, wild = "small", inputs = function()
    if more then return lists(more()) end
    return lists()
  end }
end

local function range()
  return random.several(0, 2, function() return random.optional(0, 6) end)
end

local UNPACK = "table.unpack or unpack"

list_case("rawlen", "rawlen", SINCE_52)
list_case("len", "function(value) return #value end")
list_case("last", "function(value) return #value end")
list_case("getn", "table.getn", "5.1 luajit")
list_case("insert", "table.insert", nil, function() return random.several(random.chance(9) and 0 or 1, 2, position) end)
list_case("remove", "table.remove", nil, function() return random.several(0, 1, position) end)
list_case("concat", "table.concat", nil, function() return random.pick(nil, ", ", 1), range() end)
list_case("unpack_list", UNPACK, nil, range)
case { "len", real = "function(value) return #value end", inputs = anything }
case { "rawlen", real = "rawlen", olds = SINCE_52, inputs = anything }
case { "concat", real = "table.concat", olds = "5.1 5.2 luajit",
  inputs = function() return { random.signed(40) / 1, random.signed(10) / 4 }, 2 / 1 end }
case { "unpack", real = UNPACK, wild = "small",
  inputs = function() return list_of(random.between(0, 5), ""), range() end }

-- These are for a list whose last item is the border that the old version finds. From a constructor that is so, except
-- on 5.5 and LuaJIT.
local function with_holes()
  local list = { random.optional(1, 2), random.optional(1, 2), random.optional(1, 2), random.optional(1, 2), "last" }
  return is("5.5 luajit") and { 1, 2, 3 } or list
end

case { "last", real = "function(value) return #value end", inputs = with_holes }
case { "unpack_all", real = UNPACK, wild = "small", inputs = function() return with_holes(), range() end }

local function scattered()
  local t = {}
  for _ = 1, random.between(0, 4) do t[random.pick(1, 2, 7, -1, 0, 9.5, 1e100, "key")] = anything() end
  return t
end

case { "maxn", real = "table.maxn", olds = "5.1 5.2 luajit", inputs = scattered }
case { "table_clear", real = "require('table.clear')", olds = "luajit", wild = false, inputs = scattered,
  use = function(f, model)
    local t = setmetatable({}, values.metatable("newindex pairs"))
    for key, value in pairs(model) do rawset(t, key, value) end
    return t, getmetatable(t) ~= nil, f(t)
  end }
case { "table_new", real = "require('table.new')", olds = "luajit", wild = "small",
  inputs = function() return random.between(0, 9), random.between(0, 9) end }
case { "create", real = "table.create", olds = "5.5", wild = "small",
  inputs = function() return random.between(0, 9), random.optional(0, 9) end }

for name in ("foreach foreachi"):gmatch("%S+") do
  case { name, real = "table." .. name, olds = "5.1 luajit", wild = "small",
    inputs = function() return lists(random.between(1, 6), anything()) end,
    use = function(f, size, events, stop, result)
      return f(list_of(size, events), function(key, value)
        values.log(key, value)
        if key == stop then return result, "more" end
      end)
    end }
end

case { "move", real = "table.move", olds = "5.3 5.4 5.5 luajit", wild = "small", inputs = function()
  return random.between(0, 5), random.pick("", "index", "index newindex"), random.optional(0, 3),
    random.between(-1, 4), random.between(0, 6), random.between(-1, 6)
end, use = function(f, size, events, other, first, last, to)
  local list = list_of(size, events)
  return list, f(list, first, last, to, list_of(other, events))
end }

for name in ("pairs ipairs"):gmatch("%S+") do
  case { name, real = name, wild = "small", inputs = lists, use = function(f, size, events)
    for key, value in f(list_of(size, events)) do values.log(key, value) end
  end }
end

local function comparands()
  local function metatable()
    return values.metatable(random.joined(3, { "eq ", "lt ", "le " }), random.pick(true, false, nil, 0))
  end
  local shared = metatable()
  local function comparand(name)
    if random.chance(4) then return random.pick(1, 2, 0 / 0, "a", "b", nil) end
    return setmetatable({ name }, random.chance(3) and metatable() or shared)
  end
  local a = comparand("a")
  return a, random.chance(8) and a or comparand("b")
end

for name, symbol in ("eq == lt < gt > le <= ge >="):gmatch("(%a+) (%p+)") do
  case { name, real = "function(a, b) return a " .. symbol .. " b end", inputs = comparands }
end
