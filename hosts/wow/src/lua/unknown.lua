-- Notes the names that scripts read and that the simulation lacks. They stay nil, since code tests for them.
local game = ...
local _G, pairs, rawget, setmetatable, type = _G, pairs, rawget, setmetatable, type
local find, match, sub = string.find, string.match, string.sub

local MAX_NAMES, MAX_PLACES = 5000, 3
local reads, count = {}, 0

-- The chunks of the game's own code, by their names.
game.own_sources = {}

-- `owner[key]` is what would define the name.
function game.note(name, source, line, owner, key)
  if not line or game.own_sources[source] or find(source, "^=%[game%]") or not reads[name] and count == MAX_NAMES then
    return
  end
  if not reads[name] then reads[name], count = { name = name, owner = owner, key = key, has = {} }, count + 1 end
  local read = reads[name]
  if #read == MAX_PLACES then return end
  local place = (find(source, "^[@=]") and sub(source, 2) or "[string]") .. ":" .. line
  if not read.has[place] then read[#read + 1], read.has[place] = place, true end
end

-- The value of a global that comes to exist when it is first read, if it is one.
function game.late_global() end

local function watch(owner, prefix, is_of_interest)
  setmetatable(owner, { __index = function(_, key)
    if type(key) ~= "string" or is_of_interest and not is_of_interest(key) then return end
    local late = owner == _G and game.late_global(key)
    if late then return late end
    local source, line = game.position(2)
    game.note(prefix .. key, source, line, owner, key)
  end })
end

-- Any other key of a widget is likely to be a field of the add-on's own.
local verbs = {}
for verb in ("Set Get Is Has Can Add Remove Clear Create Enable Disable Register Unregister"):gmatch("%a+") do
  verbs[verb] = true
end
local function looks_like_method(key) return verbs[match(key, "^(%u%l+)%u") or false] end

function game.watch_for_unknown_names()
  watch(_G, "")
  -- With the game's documentation, what a namespace or a widget lacks is lacking in the game too.
  if game.has_interface then return end
  for name, namespace in pairs(game.namespaces) do watch(namespace, name .. ".") end
  for _, kind in pairs(game.kinds) do watch(kind.published, kind.name .. ":", looks_like_method) end
end

-- Those that no script has defined since, each a list of places with a `name`.
function game.unknown()
  local list = {}
  for _, read in pairs(reads) do
    if not read.owner or rawget(read.owner, read.key) == nil then list[#list + 1] = read end
  end
  return list
end
