local is = require("check").is

local socket = ngx.socket.udp()
is("1", socket:setpeername("127.0.0.1", ngx.var.arg_port))
is("1 1", socket:send { "one", 1 }, (socket:send "two"))
is("one1 tw", socket:receive(), (socket:receive(2)))
socket:settimeout(10)
is("nil timeout", socket:receive())
is("1", socket:close())
is("nil closed", socket:receive())
