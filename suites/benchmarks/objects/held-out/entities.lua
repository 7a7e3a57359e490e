-- A game loop: entities with optional components, states, events, and constant spawning.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local listeners = {}
local function on(event, listener)
  listeners[event] = listeners[event] or {}
  table.insert(listeners[event], listener)
end
local function emit(event, ...)
  for _, listener in ipairs(listeners[event]) do listener(...) end
end

local states = {}
function states.wander(entity)
  entity.velocity.x = random(7) - 4
  entity.velocity.y = random(7) - 4
  return entity.weapon and "hunt" or "rest"
end
function states.rest(entity)
  entity.health = math.min(entity.health + 1, 100)
  return random(4) == 1 and "wander" or "rest"
end
function states.hunt(entity, world)
  local target = world[random(#world)]
  if entity:distance_to(target) < 300 then emit("hit", target, entity.weapon.damage) end
  return random(8) == 1 and "wander" or "hunt"
end

local Entity = {}
Entity.__index = Entity

function Entity.spawn()
  local entity = setmetatable({ health = 100, state = "wander" }, Entity)
  entity.position = { x = random(1000), y = random(1000) }
  entity.velocity = { x = 0, y = 0 }
  if random(3) == 1 then entity.weapon = { damage = random(40) } end
  if random(4) == 1 then entity.armour = random(5) end
  return entity
end

function Entity:distance_to(other)
  return math.abs(self.position.x - other.position.x) + math.abs(self.position.y - other.position.y)
end

function Entity:update(world)
  self.state = states[self.state](self, world)
  self.position.x = (self.position.x + self.velocity.x) % 1000
  self.position.y = (self.position.y + self.velocity.y) % 1000
end

local hits, deaths = 0, 0
on("hit", function(target, damage) target.health = target.health - math.max(0, damage - (target.armour or 0)) end)
on("hit", function() hits = hits + 1 end)
on("death", function() deaths = deaths + 1 end)

local world = {}
for _ = 1, 2700 do
  while #world < 1000 do world[#world + 1] = Entity.spawn() end
  for _, entity in ipairs(world) do entity:update(world) end
  for i = #world, 1, -1 do
    if world[i].health <= 0 then
      emit("death", world[i])
      world[i] = world[#world]
      world[#world] = nil
    end
  end
end
print(hits, deaths)

--[[ output
22382	769
]]
