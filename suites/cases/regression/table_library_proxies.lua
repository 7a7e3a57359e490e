-- The table library reaches metamethods, and compares elements, in the order of each release.
local function show(ok, ...)
  local results = { ... }
  for i = 1, select("#", ...) do
    results[i] = tostring(results[i]):gsub("to '[^']*' %(", "("):gsub("[%c\128-\255]", function(c) return "\\" .. c:byte() end)
  end
  print((ok and "" or "error: ") .. table.concat(results, " "))
end
local function try(f, ...) show(pcall(f, ...)) end

local function traced(f, ...)
  local list, log = { 4, 1, 5, 2, 3 }, {}
  local proxy = setmetatable({}, {
    __len = function() log[#log + 1] = "#" return 5 end,
    __index = function(_, i) log[#log + 1] = "r" .. i return list[i] end,
    __newindex = function(_, i, v) log[#log + 1] = "w" .. i list[i] = v end,
  })
  try(f, proxy, ...)
  print(table.concat(log, " "))
end
traced(table.concat)
traced(table.insert, 2, 9)
traced(table.remove, 2)
traced(table.sort)

local comparisons = {}
try(table.sort, { 1, 2, 3, 4, 5 }, function(a, b)
  comparisons[#comparisons + 1] = tostring(a) .. "<" .. tostring(b)
  return true
end)
print(table.concat(comparisons, " "))

local ties = { 1, 1.0, 0, -1 / math.huge, 0.0, 1, 1.0 }
table.sort(ties)
print(table.concat(ties, " "))

--[[ output 5.1








error: invalid order function for sorting
5<1 3<5 2<5 4<5 5<5 1<5 nil<5
-0 0 0 1 1 1 1
]]
--[[ output 5.2
error: invalid value (nil) at index 1 in table for 'concat'
#

#
nil
#
error: attempt to compare two nil values
#
error: invalid order function for sorting
5<1 3<5 2<5 4<5 5<5 1<5
-0 0 0 1 1 1 1
]]
--[[ output 5.3-5.5
41523
# r1 r2 r3 r4 r5

# r5 w6 r4 w5 r3 w4 r2 w3 w2
1
# r2 r3 w2 r4 w3 r5 w4 w5

# r1 r5 w1 w5 r3 r1 r5 w3 w5 r3 r4 w3 w4 r2 r3 r4 r3 w4 w4 r1 r3 w1 w3 r2 r1 w2 w1
error: invalid order function for sorting
5<1 3<5 2<5 4<5 5<5
-0.0 0 0.0 1 1 1.0 1.0
]]
