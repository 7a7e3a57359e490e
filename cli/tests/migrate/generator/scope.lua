-- What a block can see. A value is `{ text, kind, mutable }`, and a function `{ text, kind, parameters, cost }`.
--
-- A function's cost is about how many statements a call runs. Dear ones are not called from loops or other functions,
-- which keeps every run short.

local random = require "random"

local Scope = {}
Scope.__index = Scope

local MOST_COST = 60

local WORDS = { "count", "width", "item", "total", "key", "size", "value", "part", "step", "entry" }

-- Names of the libraries, and names that a fix may want for itself.
local TRAPS = {
  "math", "string", "table", "unpack", "select", "type", "tostring", "load", "loadstring", "setfenv", "getfenv",
  "module", "require", "bit", "bit32", "compat", "debug", "floor", "band", "idiv", "rawget", "pcall", "package",
}

function Scope.new(file)
  return setmetatable({ file = file, entries = {}, locals = {}, depth = 0, repeats = 1, bill = { cost = 0 } }, Scope)
end

-- The scope of a block in this one, which runs up to `repeats` times.
function Scope:block(repeats)
  local inner = Scope.new(self.file)
  inner.parent = self
  inner.depth = self.depth + 1
  inner.repeats = self.repeats * (repeats or 1)
  inner.bill = self.bill
  inner.in_function = self.in_function
  return inner
end

function Scope:function_body()
  local inner = self:block()
  inner.repeats = 1
  inner.bill = { cost = 1 }
  inner.in_function = true
  return inner
end

function Scope:charge(cost)
  self.bill.cost = self.bill.cost + cost * self.repeats
end

function Scope:hides(name)
  return self.locals[name] or self.parent and self.parent:hides(name)
end

function Scope:fresh_name(stem)
  local project = self.file.project
  project.names = project.names + 1
  return (stem or random.pick(WORDS)) .. project.names
end

-- Names a new local, which from here on may hide a global.
function Scope:local_name()
  local trap = random.pick(TRAPS)
  if not (self.file:has("traps") and random.chance(35)) or self:hides(trap) then return self:fresh_name() end
  self.locals[trap] = true
  return trap
end

function Scope:add(entry)
  self.entries[#self.entries + 1] = entry
  return entry
end

-- Any entry in sight that `accepts` is true of, or nil.
function Scope:find(accepts)
  local found = {}
  local scope = self
  while scope do
    for _, entry in ipairs(scope.entries) do
      if accepts(entry) then found[#found + 1] = entry end
    end
    scope = scope.parent
  end
  return found[1] and random.pick(found)
end

function Scope:can_afford(entry)
  return entry.cost * self.repeats <= MOST_COST or self.depth == 0
end

return Scope
