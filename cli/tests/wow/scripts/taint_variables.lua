is("true nil", issecure(), game.taint())

-- A value has the taint of the code that has loaded it. A constant in the store itself has none.
local t = {}
as("A", function()
  t.constant = 1
  t.sum = #t + 1
  Written = "by A"
end)
is("nil A", owner(t, "constant"), owner(t, "sum"))
is("false A", issecurevariable("Written"))
is("true nil", issecurevariable(t, "absent"))
fails("Usage: issecurevariable", issecurevariable, t)
Written = "by the game"
is("true nil", issecurevariable("Written"))

-- A local keeps what it had, whichever instruction has written it.
local function pair() return 1, 2 end
local function store_locals(t, yes, ...)
  local early, compared, chosen, unset = 1, 1, 1, 1
  local _, second = pair()
  forceinsecure()
  compared = early < 2
  chosen = yes or 2
  if not yes then early = 2 end
  unset = nil
  local _, extra = ...
  t.early = early
  t.yes = yes
  t.second = second
  t.compared = compared
  t.chosen = chosen
  t.unset = unset
  t.extra = extra
  for number = 1, 1 do t.number = number end
  for _, element in ipairs({ 1 }) do t.element = element end
end
securely(store_locals, t, true, 1, 2)
for _, key in ipairs({ "early", "yes", "second" }) do is("true nil", issecurevariable(t, key)) end
for _, key in ipairs({ "compared", "chosen", "unset", "extra", "number", "element" }) do
  is("false *** TaintForced ***", issecurevariable(t, key))
end

-- Upvalues: open, closed by a return, closed by an error, and written again by their owner.
local function variable(fail)
  local value
  local function get() return value end
  local function set() value = {} end
  t.get, t.set = get, set
  as("A", set)
  is("A", securely(get))
  value = 1
  is("nil", securely(get))
  as("B", set)
  if fail then error("closes") end
end
for _, fail in ipairs({ false, true }) do
  is(tostring(not fail), (pcall(variable, fail)))
  is("B", securely(t.get))
  securely(t.set)
  is("nil", securely(t.get))
end
is("A", securely(function()
  local value
  as("A", function() value = {} end)
  assert(issecure())
  local copy = value
end))

-- A function runs as the add-on that has made it, also after it has called another's.
local made_by_b = game.call_as("B", function() return function() return game.taint() end end)
local made_by_a = game.call_as("A", function() return function() return made_by_b(), game.taint() end end)
is("B A", securecall(made_by_a))
is("B", securely(function(...) return made_by_b(...) end))
is("true", issecure())

-- Metatables.
local class, sink = {}, {}
local object = setmetatable({}, { __index = setmetatable({}, { __index = class }), __newindex = sink })
as("A", function() class.method, object.stored = print, {} end)
is("A nil A", owner(object, "method"), owner(object, "other"), owner(sink, "stored"))
as("A", function() string.added = string.len end)
is("A nil", securely(function() ("x"):added() end), securely(function() ("x"):len() end))
is("B", owner(setmetatable({}, { __index = made_by_b }), "any"))
local frozen = table.freeze({ key = 1 })
as("A", pcall, function() frozen.key = {} end)
is("nil", owner(frozen, "key"))

-- A coroutine takes its resumer's taint, but its locals keep theirs.
local seen = {}
local resume = coroutine.wrap(function()
  local held = {}
  coroutine.yield()
  seen.before = issecure()
  local copy = held
end)
as("A", resume)
is("A true", securely(resume), seen.before)
resume = game.call_as("B", function() return coroutine.wrap(function() coroutine.yield() coroutine.yield() end) end)
is("B B", securely(resume), securely(resume))

-- A finalizer leaves no taint behind.
do getmetatable(newproxy(true)).__gc = made_by_b end
collectgarbage()
is("true", issecure())
print("done")
