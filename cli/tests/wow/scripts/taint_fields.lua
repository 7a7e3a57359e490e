-- Random stores under keys of every type, against a model, while collections free tables and keys.
math.randomseed(1)
local long = ("k"):rep(50)
local objects = { {}, print, true, false, 0.5, "short" }
local function any_key()
  local kind = random(8)
  if kind == 1 then return objects[random(#objects)] end
  if kind == 2 then return long .. random(3) end
  return random(-40, 70)
end

local stores = { rawset, function(t, key) t[key] = {} end, function(t, key) t[key] = #t end }
local names = { "A", "B", false }
for _ = 1, 20 do
  local t, model = {}, {}
  for _ = 1, 300 do
    local key, name = any_key(), names[random(#names)] or nil
    as(name, stores[random(#stores)], t, key, 1)
    model[key] = name
    key = any_key()
    is(tostring(model[key]), owner(t, key))
  end
  collectgarbage(random(2) == 1 and "collect" or "step")
  for key in pairs(model) do is(model[key], owner(t, key)) end
end

-- A new table or key at the address of a dead one is clean, and the taint of the dead takes no memory.
local function litter(kept)
  for _ = 1, 20000 do
    local dead = { {} }
    dead.field = dead
    kept[dead] = nil and dead
  end
end
local kept = {}
collectgarbage()
local before = collectgarbage("count")
as("A", litter, kept)
for _ = 1, 20000 do
  local new = { 1, field = 1 }
  assert(new[1] == new.field and not kept[new] and issecure())
end
collectgarbage()
assert(collectgarbage("count") < before + 200)
print("done")
