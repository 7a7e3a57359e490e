-- Silent: 5.5 prints as many digits as a float needs to read back.
local total = 0
for _, price in ipairs({ 1.10, 2.20 }) do total = total + price end
print("total: " .. total) --! number-text
