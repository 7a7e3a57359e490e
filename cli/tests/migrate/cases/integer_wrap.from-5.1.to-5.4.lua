-- Silent: integer products wrap where floats used to grow.
local function factorial(n)
  local r = 1
  for i = 2, n do r = r * i end --! integer-arithmetic
  return r
end
print(string.format("five-card hands: %.0f", factorial(52) / (factorial(5) * factorial(47))))
