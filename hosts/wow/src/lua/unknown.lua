-- Notes the names that scripts read and that the simulation lacks. They stay nil, since code tests for them.
local game = ...
local _G, error, pairs, rawget, type, find, sub = _G, error, pairs, rawget, type, string.find, string.sub

local MAX_NAMES, MAX_PLACES = 5000, 3
local reads, count = {}, 0

function game.raise(message) error(message, 0) end

-- `owner[key]` is what would define the name.
function game.note(name, source, line, owner, key)
  if not line or find(source, "^=%[game%]") or not reads[name] and count == MAX_NAMES then return end
  if not reads[name] then reads[name], count = { name = name, owner = owner, key = key, has = {} }, count + 1 end
  local read = reads[name]
  if #read == MAX_PLACES then return end
  local place = (find(source, "^[@=]") and sub(source, 2) or "[string]") .. ":" .. line
  if not read.has[place] then read[#read + 1], read.has[place] = place, true end
end

local function watch(owner, prefix, is_of_interest)
  setmetatable(owner, { __index = function(_, key)
    if type(key) ~= "string" or is_of_interest and not is_of_interest(key) then return end
    local source, line = game.position(2)
    game.note(prefix .. key, source, line, owner, key)
  end })
end

-- Any other key of a widget is likely to be a field of the add-on's own.
local verbs = {}
for verb in ("Set Get Is Has Can Add Remove Clear Create Enable Disable Register Unregister"):gmatch("%a+") do
  verbs[verb] = true
end
local match = string.match
local function looks_like_method(key) return verbs[match(key, "^(%u%l+)%u") or false] end

watch(_G, "")
for name, namespace in pairs(game.namespaces) do watch(namespace, name .. ".") end
for _, kind in pairs(game.kinds) do watch(kind.methods, kind.name .. ":", looks_like_method) end

-- Those that no script has defined since, each a list of places with a `name`.
function game.unknown()
  local list = {}
  for _, read in pairs(reads) do
    if not read.owner or rawget(read.owner, read.key) == nil then list[#list + 1] = read end
  end
  return list
end
