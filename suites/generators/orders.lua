-- 5.1 forgets a removed string at its next collection, which changes the order if the key comes back. So there the
-- collector waits for the end of a program.

local has_random_borders = table.create ~= nil -- luacheck: ignore 143
local environment = {
  emit = emit, rawset = rawset, insert = table.insert, remove = table.remove, pairs = pairs, next = next,
}

-- 5.5 looks for a border in its hash part at random.
function environment.has_known_border(subject)
  if not has_random_borders then return true end
  for key in pairs(subject) do
    if type(key) == "number" and key > 1 and key % 1 == 0 and subject[key - 1] == nil then return false end
  end
  return true
end

function environment.look(subject)
  local keys = {}
  for key in pairs(subject) do keys[#keys + 1] = show(key == 0 and 0 or key) end
  emit(table.concat(keys, " "), environment.has_known_border(subject) and #subject)
end

-- The manual leaves this undefined, but old scripts do it. The reference may repeat keys, skip them, or fail.
function environment.change_while_traversing(subject, turn, new_key, value)
  local keys = {}
  local has_ended = pcall(function()
    for key in pairs(subject) do
      keys[#keys + 1] = show(key == 0 and 0 or key)
      if #keys == turn then subject[key], subject[new_key] = nil, value end
    end
  end)
  emit(has_ended, table.concat(keys, " "))
end

-- Native code watches such a table.
function environment.use_as_class(class)
  local object = setmetatable({}, { __index = class })
  for _ = 1, 30 do local _ = object.name end
end

-- `next` does not convert a whole float, though 5.3 may find it by chance.
function environment.as_stored(key)
  return math.type and math.type(key) and math.tointeger(key) or key -- luacheck: ignore 143
end

function environment.pass(...)
  return ...
end

function environment.repeatedly(live)
  for _ = 1, 3 do live(1, 2, 3) end
  live(nil, 2, 3)
  live(1, nil, nil)
  live(nil, nil, nil)
  live(1, 2, nil)
  live(nil, 2, 3)
end

if setfenv then collectgarbage("setpause", 1e5) end

for_each_program(function(source)
  if setfenv then collectgarbage() end
  run_in(environment, source)
end)
