-- Builds text three ways: chains of `..`, appending in a loop, and table.concat.
local function cell(tag, text) return "<" .. tag .. ">" .. text .. "</" .. tag .. ">" end

local colours = { "red", "green", "blue", "yellow", "violet" }
local length = 0
for page = 1, 2500 do
  local rows = {}
  for i = 1, 100 do
    local row = ""
    for column = 1, 10 do row = row .. cell("td", colours[(page + i * column) % 5 + 1]) end
    rows[#rows + 1] = cell("tr", cell("th", i) .. row)
  end
  length = length + #table.concat(rows, "\n")
end

for _ = 1, 60 do
  local report = ""
  for i = 1, 4000 do report = report .. "line " .. i .. "\n" end
  length = length + #report
end
print(length)

--[[ output
42061080
]]
