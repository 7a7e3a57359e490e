local function printf(format, ...) print(format:format(...)) end --! fractional-argument number-text
local function pair(n) return n / 2, n / 4 end
printf("%d of %s", 7 / 2, 8 / 2)
printf("%.2f", 7 / 2)
print(("%s, %.1f"):format(pair(6 * 1))) --! number-text
local Metres = { __concat = function(_, n) return type(n) end }
print(setmetatable({}, Metres) .. pair(4))
print("a" .. (pair(8) .. "b") .. pair(12) .. "c" .. ("d" .. pair(2))) --! number-text
