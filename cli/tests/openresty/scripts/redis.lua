local is = require("check").is
-- Debian's name for lua-resty-redis.
local redis = require "nginx.redis"

local function connect()
  local client = redis:new()
  assert(client:connect("127.0.0.1", tonumber(ngx.var.arg_port)))
  return client
end

local client = connect()
client:flushall()
local big = ("\r\n\0"):rep(100000)
is("OK true true", client:set("big", big), client:get "big" == big, client:get "absent" == ngx.null)

client:init_pipeline()
for _ = 1, 1000 do
  client:incr "count"
end
is("1000", client:commit_pipeline()[1000])
is("1", client:set_keepalive())
client = connect()
is("1", client:get_reused_times())

local blocked = ngx.thread.spawn(function() return connect():blpop("queue", 30) end)
client:rpush("queue", "job")
is("true {1=queue 2=job}", ngx.thread.wait(blocked))

local listener = connect()
listener:subscribe "news"
listener:set_timeout(10)
is("nil timeout", listener:read_reply())
listener:set_timeout(30000)
client:publish("news", "hello")
is("{1=message 2=news 3=hello}", listener:read_reply())

-- A pooled connection that the server has closed is not handed out.
local id = client:client "id"
client:set_keepalive()
listener:unsubscribe "news"
listener:client("kill", "id", id)
ngx.sleep(0.05)
is("0", connect():get_reused_times())
