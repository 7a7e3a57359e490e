-- cjson: a large document of records, there and back.
local cjson = require("cjson")

local users = {}
for i = 1, 2000 do
  users[i] = {
    id = i,
    name = 'User "' .. i .. '"',
    active = i % 3 == 0,
    tags = { "alpha", "beta", "tag" .. i % 10 },
    address = { city = "City " .. i % 40, zip = 10000 + i },
  }
end

local length, total = 0, 0
for _ = 1, 60 do
  local text = cjson.encode(users)
  length = length + #text
  for _, user in ipairs(cjson.decode(text)) do total = total + user.address.zip + #user.name end
end
print(length, ("%d"):format(total))

--[[ output 5.1-5.4
14437260	1321313580
]]
