-- lua-resty-websocket masks frames as a client does, and reads them as a server does.
local support = require("support")
support.search(support.unpacked("debian/lua-nginx-websocket") .. "/usr/share/lua/5.1")
rawset(_G, "ngx", { config = {} })
local protocol = require("nginx.websocket.protocol")

-- Stands in for a socket, and holds one frame.
local pipe = {}
function pipe:send(frame)
  self.frame, self.position = frame, 1
  return #frame
end
function pipe:receive(length)
  local start = self.position
  self.position = start + length
  return self.frame:sub(start, start + length - 1)
end

local TEXT, BINARY, LONGEST = 1, 2, 65535
local random = support.random(5)
local messages = {}
for i = 1, 200 do messages[i] = ('{"id":%d,"move":"e%d"}'):format(i, random(8)):rep(random(random(40))) end

support.report_rounds(700, function()
  local received = {}
  for i, message in ipairs(messages) do
    assert(protocol.send_frame(pipe, true, i % 4 == 0 and BINARY or TEXT, message, LONGEST, true))
    local payload, kind = protocol.recv_frame(pipe, LONGEST, true)
    received[i] = kind .. payload
  end
  return table.concat(received)
end)
