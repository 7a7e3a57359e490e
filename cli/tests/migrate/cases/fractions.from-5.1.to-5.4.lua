local function centre(text, width)
  return (" "):rep((width - #text) / 2) .. text --! fractional-argument
end
local fmt = string.format
for _, width in ipairs({ 8, 10, 12, 14, 16, 18, 11 }) do print(centre("moon", width)) end
print(fmt("%d%% of %d", 100 * 2 / 3, -7 / 2)) --! fractional-argument
local word = "lunatic"
print(word:sub(1, #word / 2)) --! fractional-argument
print(pcall(fmt, "%x", 255.5)) --! fractional-argument
math.randomseed(os.clock() * 1000 + 0.5) --! fractional-argument
print(os.time({ year = 2020, month = 1, day = 1.5 }) - os.time({ year = 2020, month = 1, day = 1 })) --! fractional-argument
