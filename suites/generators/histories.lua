-- The borders match unless a key has been removed from the reference's hash part. So a history follows the sizes of
-- both parts, and removes only what is in the array part.

local unpack = table.unpack or unpack
local is_latest = table.create ~= nil -- luacheck: ignore 143
local least_size = is_luajit and 2 or 1
local subject, array_size, hash_size

local function power_of_two_for(count)
  local size = count > 0 and least_size or 0
  while size < count do size = size * 2 end
  return size
end

local function is_index(key, limit)
  local first = is_luajit and limit > 0 and 0 or 1
  return type(key) == "number" and key >= first and key <= limit and key % 1 == 0
end

local function count_keys(limit)
  local within, beyond = 0, 0
  for key in pairs(subject) do
    if is_index(key, limit) then within = within + 1 else beyond = beyond + 1 end
  end
  return within, beyond
end

local environment = { emit = emit, rawset = rawset, insert = table.insert, remove = table.remove, unpack = unpack }
environment.concat, environment.pcall, environment.one = table.concat, pcall, 1
environment.new = is_luajit and require "table.new"

-- Takes a new table, with the size of its array part and how many keys its hash part was made for.
function environment.start(created, listed, keyed)
  subject, array_size, hash_size = created, listed, power_of_two_for(keyed)
  return created
end

-- If the hash part had no room for a new key, both parts have been sized anew.
local function follow_rehash()
  local within, beyond = count_keys(array_size)
  if beyond <= hash_size then return end
  if not is_latest or count_keys(2 ^ 31) > within then
    array_size = 0
    for bits = least_size - 1, 9 do
      local size = 2 ^ bits
      local held = count_keys(size)
      local is_dense = is_latest and held * 3 >= size or held * (is_luajit and 4 or 2) > size
      if is_dense and (size == least_size or held > count_keys(size / 2)) then array_size = size end
    end
  end
  hash_size = power_of_two_for(select(2, count_keys(array_size)))
end

-- To be called after each store. 5.5 looks for a border in its hash part at random, so there a history ends once
-- that part has two.
function environment.stored()
  follow_rehash()
  local border = array_size
  while subject[border + 1] ~= nil do border = border + 1 end
  if is_latest and border > array_size and count_keys(2 ^ 20) > count_keys(border) then error("two borders", 0) end
end

function environment.in_array(key)
  return is_index(key, array_size)
end

function environment.pass(...)
  return ...
end

for_each_program(function(source)
  run_in(environment, source)
  emit(subject)
end)
