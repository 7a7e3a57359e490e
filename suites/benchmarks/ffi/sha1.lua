-- The SHA-1 library that luacheck carries hashes and signs texts of many lengths.
local support = require("support")
local sha1 = require("luacheck.vendor.sha1")

local texts = {}
for i = 1, 100 do texts[i] = ("line " .. i .. " of the almanac\n"):rep(i) end

support.report_rounds(80, function()
  local digests = {}
  for i, text in ipairs(texts) do digests[i] = i % 4 == 0 and sha1.hmac("key" .. i, text) or sha1.sha1(text) end
  return table.concat(digests)
end)
