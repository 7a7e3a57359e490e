-- Finds primes by striking out multiples in a large array of booleans.
local function count_primes(limit)
  local is_prime = { false }
  for i = 2, limit do is_prime[i] = true end
  local count = 0
  for i = 2, limit do
    if is_prime[i] then
      count = count + 1
      for multiple = i * i, limit, i do is_prime[multiple] = false end
    end
  end
  return count
end

local total = 0
for round = 1, 50 do total = total + count_primes(500000 + round) end
print(total)

--[[ output
2076974
]]
