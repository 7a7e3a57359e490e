-- dkjson encodes and decodes a document of nested records.
local json = require("dkjson")

local users = {}
for i = 1, 500 do
  users[i] = {
    id = i,
    name = 'User "' .. i .. '"\n',
    active = i % 3 == 0,
    score = i + 0.25,
    tags = { "alpha", "beta", "tag" .. i % 10 },
    address = { city = "City " .. i % 40, zip = 10000 + i },
  }
end

local length, total = 0, 0
for round = 1, 45 do
  local text = json.encode({ users = users }, { indent = round % 2 == 0 })
  length = length + #text
  for _, user in ipairs(json.decode(text).users) do total = total + user.address.zip + #user.name end
end
print(length, total)

--[[ output
3847228	230878890
]]
