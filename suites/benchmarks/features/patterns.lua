-- Parses and rewrites a web server's log with match, gmatch, find and gsub.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local paths = { "/index.html", "/api/users?id=17&sort=name", "/img/logo%20big.png", "/search?q=moon+phase&page=2" }
local lines = {}
for i = 1, 2000 do
  local host, second, path = random(255), random(60) - 1, paths[random(#paths)]
  lines[i] = string.format('  10.0.0.%d - [12/Mar/2024:10:15:%02d] "GET %s HTTP/1.1" 200 %d ', host, second, path, i)
end
local log = table.concat(lines, "\n")

local function decode(text)
  return (text:gsub("%+", " "):gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local bytes, letters, images, masked = 0, 0, 0, 0
for _ = 1, 50 do
  for line in log:gmatch("[^\n]+") do
    local trimmed = line:match("^%s*(.-)%s*$")
    local address, target, size = trimmed:match('^([%d.]+) %- %b[] "%u+ (%S+) [^"]*" %d+ (%d+)$')
    bytes = bytes + tonumber(size) + #address
    for key, value in target:gmatch("(%w+)=([^&]*)") do letters = letters + #key + #decode(value) end
    if decode(target):find(".png", 1, true) then images = images + 1 end
  end
  masked = masked + select(2, log:gsub("(%d+)%.%d+%.%d+%.(%d+)", "%1.x.x.%2"))
end
print(bytes, letters, images, masked)

--[[ output
101006350	675200	26550	100000
]]
