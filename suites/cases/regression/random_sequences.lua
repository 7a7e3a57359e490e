-- A seed gives the reference's sequence.
local function show(ok, ...)
  local results = { ... }
  for i = 1, select("#", ...) do
    results[i] = tostring(results[i]):gsub("to '[^']*' %(", "("):gsub("[%c\128-\255]", function(c) return "\\" .. c:byte() end)
  end
  print((ok and "" or "error: ") .. table.concat(results, " "))
end
local function try(f, ...) show(pcall(f, ...)) end

math.randomseed(42)
print(math.random(), math.random(100), math.random(-5, 5))
try(math.random, 2, 1)
print(math.random(1000000))
math.randomseed(-7)
print(math.random(1000000))

--[[ output 5.1
0.03346994800189	33	2
error: bad argument #2 (interval is empty)
206266
471993
]]
--[[ output 5.2
0.32996420763897	70	-1
error: bad argument #2 (interval is empty)
250129
87616
]]
--[[ output 5.3
0.32996420748532	70	-1
error: bad argument #1 (interval is empty)
250129
87616
]]
--[[ output 5.4
0.93081217803957	50	0
error: bad argument #1 (interval is empty)
789056
708804
]]
--[[ output 5.5
0.93081217803956817	50	0
error: bad argument #1 (interval is empty)
789056
708804
]]
