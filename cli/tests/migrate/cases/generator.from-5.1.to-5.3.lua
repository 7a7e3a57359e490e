local seed = 42
local function draw()
  seed = (seed * 1103515245 + 12345) % 2147483648 --! integer-arithmetic
  return seed % 100
end
for _ = 1, 6 do print(draw()) end
local a, b = 0, 1
for _ = 1, 100 do a, b = b, a + b end --! integer-arithmetic
print(a)
local count = 0
print(5 % count ~= 5 % count) --! modulo
