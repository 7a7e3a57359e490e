-- Each arm checks that x is a table. The load after them must stay in the loop, under those checks.
local function f(x, c, n, ok)
  local s = 0
  for i = 1, n do
    if ok then
      if c then
        s = s + x[1]
        for j = 1, n do s = s + j end
      else
        s = s + x[2] + x[1]
      end
      s = s + x[3]
    end
  end
  return s
end
local args, sum = {{1, 2, 3}, 8}, 0
for i = 1, 100000 do
  local ok = i % 5 > 0
  sum = sum + f(args[ok and 1 or 2], i % 2 == 0, 3, ok)
end
print(sum)

--[[ output
1920000
]]
