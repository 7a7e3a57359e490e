-- cjson: many small messages, and some that are malformed.
local cjson = require("cjson")

local total, refused = 0, 0
for i = 1, 200000 do
  local text = cjson.encode({ "move", i % 100, { by = "player " .. i % 50 } })
  local ok, message = pcall(cjson.decode, i % 20 == 0 and text:sub(1, -3) or text)
  if ok then total = total + message[2] + #message[3].by else refused = refused + 1 end
end
print(("%d"):format(total), refused)

--[[ output 5.1-5.4
11172000	10000
]]
