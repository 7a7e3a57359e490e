-- Lazy sequences made of closures: map, filter, take and fold, with composed functions.
local function range(first, last)
  local i = first - 1
  return function()
    i = i + 1
    if i <= last then return i end
  end
end

local function map(source, f)
  return function()
    local value = source()
    if value ~= nil then return f(value) end
  end
end

local function filter(source, keep)
  return function()
    for value in source do
      if keep(value) then return value end
    end
  end
end

local function take(source, n)
  return function()
    n = n - 1
    if n >= 0 then return source() end
  end
end

local function fold(source, result, f)
  for value in source do result = f(result, value) end
  return result
end

local function compose(f, g) return function(x) return f(g(x)) end end
local function adder(n) return function(x) return x + n end end
local function scaler(n) return function(x) return x * n end end

local checksum = 0
for round = 1, 70000 do
  local divisor = round % 5 + 2
  local values = map(range(1, 100), compose(adder(round), scaler(3)))
  local kept = filter(values, function(x) return x % divisor ~= 0 end)
  checksum = fold(take(kept, 40), checksum, function(sum, x) return (sum + x) % 1000003 end)
end
print(checksum)

--[[ output
841787
]]
