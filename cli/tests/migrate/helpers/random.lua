-- Random inputs that are the same on every version. A whole number of up to 53 bits is an integer where there are any.
local random = {}
local state = 1

local function step()
  -- No product has more bits than a float holds.
  state = state * 48271 % 2147483647
  return state
end

function random.seed(seed)
  state = seed % 2147483646 + 1
  for _ = 1, 3 do state = (step() % 65537 * 32749 + step() % 32749 + seed) % 2147483646 + 1 end
end

function random.between(low, high)
  return low + step() % (high - low + 1)
end

-- True once in so many times.
function random.chance(times)
  return step() % times == 0
end

function random.pick(...)
  return (select(random.between(1, select("#", ...)), ...))
end

function random.word(words)
  local list = {}
  for word in words:gmatch("%S+") do list[#list + 1] = word end
  return list[random.between(1, #list)]
end

-- From `least` to `most` results of `make`.
function random.several(least, most, make)
  local list, count = {}, random.between(least, most)
  for index = 1, count do list[index] = make() end
  return (table.unpack or unpack)(list, 1, count)
end

-- Up to `most` of these pieces, joined.
function random.joined(most, pieces)
  return table.concat({ random.several(0, most, function() return pieces[random.between(1, #pieces)] end) })
end

-- A small number, or nil.
function random.optional(low, high)
  return not random.chance(3) and random.between(low, high) or nil
end

-- A whole number of up to so many bits, often near a power of two.
function random.unsigned(bits)
  local size = random.chance(2) and bits or random.between(0, bits)
  if random.chance(3) then
    size = math.min(random.pick(size, size, 0, 7, 8, 15, 16, 31, 32, 52), bits)
    return math.floor(math.max(math.min(2 ^ size + random.between(-2, 1), 2 ^ bits - 1), 0))
  end
  local high = step() % 2 ^ 26
  return math.floor((high * 2 ^ 27 + step() % 2 ^ 27) % 2 ^ size)
end

function random.signed(bits)
  local size = random.unsigned(bits)
  return random.chance(3) and 0 - size or size
end

-- An integer of up to 64 bits that a float holds.
function random.wide()
  if random.chance(40) then return math.floor(-2 ^ 63) end
  local x = random.signed(random.pick(8, 32, 32, 53))
  return random.chance(4) and math.floor(x * 2 ^ random.between(0, 10)) or x
end

-- A number that is not whole.
function random.fraction()
  if random.chance(2) then return random.signed(random.pick(3, 8, 32)) + random.pick(0.5, 0.5, 0.25, 0.75, 0.1) end
  return (random.signed(52) * 2 + 1) / 2 ^ random.between(1, 90)
end

-- A float that no integer equals.
function random.float()
  if random.chance(8) then return random.pick(1 / 0, -1 / 0, 0 / 0, 2 ^ -1074, 2 ^ -1022, 2 ^ 1023, 2 ^ 64, 1e100) end
  if not random.chance(4) then return random.fraction() end
  return (random.signed(52) * 2 + 1) * 2 ^ random.pick(-1074, -1060, -190, -150, 64, 75, 970)
end

function random.number()
  return random.chance(2) and random.signed(random.pick(4, 32, 53)) or random.float()
end

return random
