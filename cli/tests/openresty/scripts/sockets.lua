local check = require "check"
local is = check.is
local port = ngx.var.server_port

-- Connects to the site's mirror, which sends back each line decoded, with a pause at each `|`.
local function mirror(...)
  local socket = ngx.socket.tcp()
  is("1", socket:connect(...))
  if socket:getreusedtimes() == 0 then
    is("24", socket:send { "GET /mirror ", { "HTTP/", 1, ".0" }, "\r\n\r\n" })
  end
  return socket
end

local socket = mirror("127.0.0.1", port)
socket:send "o%0Dne%0D%0Atw|o%0Athr|ee\n"
is("one two", socket:receive(), (socket:receive "*l"))
is("thre '' e", socket:receive(4), socket:receive(0), (socket:receiveany(10)))

socket:send "first-|-end-|-second--e|nd--+part%0A\n"
is("first", socket:receiveuntil "--end--"())
local pieces = socket:receiveuntil("--end--", { inclusive = true })
is("seco nd--end--", pieces(4), pieces(4), (pieces(4)))
is(" ", socket:receive(1))
is("nil unread data in buffer", socket:setkeepalive())
is("part", socket:receive())

socket:send "a%0Apartial\n"
socket:receive()
socket:settimeout(20)
is("nil timeout partial", socket:receive())
socket:settimeouts(30000, 30000, 30000)

local reader = ngx.thread.spawn(function() return socket:receive() end)
is("nil socket busy reading", socket:receive())
is("nil socket busy reading", socket:close())
socket:send "duplex%0A\n"
is("true duplex", ngx.thread.wait(reader))

is("1", socket:setkeepalive())
is("nil closed", socket:send "x")
socket = mirror("127.0.0.1", port)
is("1", socket:getreusedtimes())
socket:send "the+|rest\nbye\n"
is("the rest", socket:receive "*a")
is("nil closed ''", socket:receive())
is("1", socket:close())
is("nil closed", socket:close())

local limited = { pool = "limited", pool_size = 1, backlog = 1 }
socket = mirror("127.0.0.1", port, limited)
local queued = ngx.thread.spawn(function() return mirror("127.0.0.1", port, limited):getreusedtimes() end)
is("nil too many waiting connect operations", ngx.socket.tcp():connect("127.0.0.1", port, limited))
socket:setkeepalive()
is("true 1", ngx.thread.wait(queued))

local folder = "unix:" .. ngx.config.prefix()
socket = mirror(folder .. "plain.sock")
socket:send(("x"):rep(300000) .. "\n")
is("300000", #socket:receive(300000))
is("nil no such file or directory", socket:connect(folder .. "absent.sock"))
is("nil bad port number: 65536", socket:connect("127.0.0.1", 65536))

local function secure(...)
  assert(socket:connect(folder .. "tls.sock"))
  return socket:sslhandshake(false, ...)
end
is("nil certificate host mismatch", secure("other", true))
is("true", secure("other", false))
is("true", secure("localhost", true))
socket:send "GET /variables HTTP/1.0\r\nNames: scheme\r\n\r\n"
is("scheme=https\n", socket:receive("*a"):match "\r\n\r\n(.*)")
assert(socket:connect("127.0.0.1", port))
is("nil handshake failed", socket:sslhandshake())
