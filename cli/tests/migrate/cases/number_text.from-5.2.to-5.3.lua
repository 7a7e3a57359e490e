local function half(n) return n / 2 end
local function both() return 1, half(8) end
local record = { width = half(80) }
print(half(10), both()) --! number-text
print(table.concat({ half(2), half(3), 7 }, ",")) --! number-text
print(("width=$width"):gsub("%$(%w+)", record)) --! number-text
print(("1 2"):gsub("%d", function(digit) return digit / 1 end)) --! number-text
print(("%s and %d"):format(record.width, 2), tostring(2 ^ 4)) --! number-text
print(("%d then %s"):format(both())) --! number-text
print(1e3 .. "", 100000 * 100000 * 100000, "10" + 1) --! number-text
for step = 0, 1, 0.5 do io.write(step, " ", step .. "\n") end --! number-text
