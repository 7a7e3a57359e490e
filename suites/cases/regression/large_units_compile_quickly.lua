local load = loadstring or load
local numbers = {}
for i = 1, 3500 do numbers[i] = i end

-- Many tables that never escape, and many exits that would have to make them all.
local source = "local a, c = ... "
for table = 1, 45 do
  source = source .. "local t" .. table .. " = { " .. ("abcdefghijklmnop"):gsub(".", "%0 = c, ") .. "} "
end
source = source .. "local sum = 0 "
for key = 1, 3500 do source = source .. "sum = sum + a[" .. key .. "] " end
local f, sum = load(source .. "return sum"), 0
for i = 1, 3000 do sum = f(numbers, i) end
print(sum)

-- Keys that each build on the last.
f = load("local a, n = ... local sum, key = 0 for i = 1, n do key = i " .. ("key = key + n sum = sum + a[key] "):rep(1500)
  .. "end return sum")
for _ = 1, 1500 do sum = f(numbers, 2) end
print(sum)

--[[ output
6126750
4507500
]]
