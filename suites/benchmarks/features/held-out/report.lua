-- Splits lines of delimited text into records, groups them, and lays out a report in columns.
local regions = { "north", "south", "east", "west", "centre" }
local lines = {}
for i = 1, 4000 do
  lines[i] = table.concat({ i, regions[i % 5 + 1], "product " .. i % 97, i * 37 % 1000 .. ".25", i % 13 }, ";")
end

local function split(line)
  local cells = {}
  for cell in (line .. ";"):gmatch("([^;]*);") do table.insert(cells, cell) end
  return cells
end

local function padded(text, width) return text .. (" "):rep(width - #text) end

local length = 0
for _ = 1, 50 do
  local totals, names = {}, {}
  for _, line in ipairs(lines) do
    local cells = split(line)
    local name = cells[2]:sub(1, 1):upper() .. cells[2]:sub(2) .. "/" .. cells[3]
    if not totals[name] then table.insert(names, name) end
    totals[name] = (totals[name] or 0) + tonumber(cells[4]) * tonumber(cells[5])
  end
  table.sort(names)
  local rows = {}
  for i, name in ipairs(names) do rows[i] = padded(name, 24) .. ("%12.2f"):format(totals[name]) end
  length = length + #table.concat(rows, "\n")
end
print(length)

--[[ output
897200
]]
