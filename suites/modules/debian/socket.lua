local support, socket, mime, ltn12 = require "support", require "socket", require "mime", require "ltn12"
local show, try = support.show, support.try

local server = assert(socket.bind("127.0.0.1", 0))
local address, port = server:getsockname()
local client = assert(socket.connect(address, port))
local peer = assert(server:accept())
show("connected", tostring(client), client:setoption("tcp-nodelay", true), (peer:getpeername()))

show("send", client:send("first line\r\nsecond\nrest", 1, -1))
show("receive", peer:receive(), peer:receive("*l", "prefix "), peer:receive(2))
peer:settimeout(0)
show("timeout", peer:receive(100))
show("select", #socket.select({ peer, server }, nil, 0), #select(2, socket.select(nil, { client }, 0)))
try("bad pattern", peer.receive, peer, "*x")
try("wrong class", server.send, server, "x")

peer:settimeout(10)
local block = ("0123456789"):rep(3000)
for _ = 1, 10 do
  assert(client:send(block))
  assert(peer:receive(#block) == block)
end
client:send("last")
client:close()
show("until closed", peer:receive("*a"), peer:receive())
show("statistics", (peer:getstats()), peer:close(), server:close())

local inbox, outbox = socket.udp(), socket.udp()
assert(inbox:setsockname("127.0.0.1", 0))
inbox:settimeout(10)
show("datagram", outbox:sendto("hello", inbox:getsockname()), (inbox:receivefrom()))

local attempt = socket.newtry(function() print("  finalized") end)
show("protect", socket.protect(function() return attempt(nil, "refused") end)())
try("other errors", socket.protect(function() error("plain", 0) end))
support.drive("yield in protect", socket.protect(function() return attempt(nil, coroutine.yield("waiting")) end))

local encoded, decoded = {}, {}
ltn12.pump.all(ltn12.source.chain(ltn12.source.string(block), ltn12.filter.chain(mime.encode("base64"), mime.wrap())),
  (ltn12.sink.table(encoded)))
ltn12.pump.all(ltn12.source.chain(ltn12.source.string(table.concat(encoded)), mime.decode("base64")),
  (ltn12.sink.table(decoded)))
show("mime", table.concat(encoded), table.concat(decoded) == block, mime.qp("caf\233 \n"))
show("skip", socket.skip(1, "a", "b"), socket.gettime() > 0)
