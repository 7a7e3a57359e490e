local function count(step)
  for i=5, 1, step do print(i) break end --! numeric-loop
end
count(-1)
count(0)
local a, b = ("3,4"):match("(%d+),(%d+)")
print(a + b, -a, a | b, a * 2) --! string-arithmetic
