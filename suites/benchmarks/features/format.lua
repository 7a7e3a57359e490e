-- Turns numbers into text and back: string.format, tostring, concatenation and tonumber.
local length, total = 0, 0
for i = 1, 250000 do
  local price = i * 0.25 + 0.125
  local row = string.format("%-10s|%6d|%10.3f|%04x|%s", "item" .. i % 100, i, price, i % 65536, tostring(i % 2 == 0))
  local text = tostring(price)
  length = length + #row + #text + #("%g"):format(i / 8)
  total = total + tonumber(text) + tonumber(row:sub(12, 17))
end
print(length, string.format("%.3f", total))

--[[ output
13493188	39062687500.000
]]
