-- Writes a file in small pieces, then reads it by lines, by numbers and by blocks.
local path = os.tmpname()
local characters, total, blocks = 0, 0, 0
for _ = 1, 11 do
  local file = assert(io.open(path, "w"))
  for i = 1, 100000 do file:write(i, " ", i * 7 % 1000, "\n") end
  file:close()

  for line in io.lines(path) do characters = characters + #line end

  file = assert(io.open(path))
  while true do
    local index, value = file:read("*n", "*n")
    if not index then break end
    total = total + value
  end
  file:seek("set")
  while file:read(64) do blocks = blocks + 1 end
  file:close()
end
os.remove(path)
print(characters, total, blocks)

--[[ output
9656845	549450000	168080
]]
