-- luacheck: read globals wrong
local format = ...
local special = { inf = math.huge, nan = 0 / 0, ["true"] = true, ["{}"] = {} }
local texts, values = { select(2, ...) }, {}
for index, text in ipairs(texts) do values[index] = special[text] or tonumber(text) or text end
pcall(string.format, format, (table.unpack or unpack)(values))
pcall(string.format, format, (table.unpack or unpack)(texts))

for _, text in ipairs(texts) do
  local read = (loadstring or load)("return " .. ("%q"):format(text))
  if read and read() ~= text then wrong("a quoted string reads back as another") end
end
