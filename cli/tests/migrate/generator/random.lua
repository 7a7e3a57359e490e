-- SplitMix64, so that a seed means the same project on every machine.

local random = {}

local state = 0

function random.seed(seed)
  state = seed
end

-- An integer from `low` to `high`, both included.
function random.between(low, high)
  state = state + 0x9e3779b97f4a7c15
  local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
  bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
  return low + ((bits ~ bits >> 31) >> 1) % (high - low + 1)
end

function random.chance(percent)
  return random.between(1, 100) <= percent
end

function random.pick(list)
  return list[random.between(1, #list)]
end

return random
