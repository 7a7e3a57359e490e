-- Both caches of lua-resty-lrucache serve keys of which some are popular.
local support = require("support")
support.search(support.unpacked("debian/lua-resty-lrucache") .. "/usr/share/lua/5.1")
local now = 0
rawset(_G, "ngx", { now = function() return now end })

local random = support.random(3)
local requests = {}
for i = 1, 20000 do requests[i] = "/page/" .. random(random(4000)) end

local lines = {}
for _, module in ipairs { "resty.lrucache", "resty.lrucache.pureffi" } do
  local cache = assert(require(module).new(1500))
  for _ = 1, 100 do
    local hits = 0
    for i, key in ipairs(requests) do
      now = now + 1
      if cache:get(key) then hits = hits + 1 else cache:set(key, i, 5000) end
      if i % 50 == 0 then cache:delete(key) end
    end
    lines[#lines + 1] = hits .. " " .. table.concat(cache:get_keys(5), " ")
  end
end
support.report(table.concat(lines, "\n"))
