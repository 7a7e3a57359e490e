local check = require "check"
local is, store = check.is, ngx.shared.store

is("true nil false", store:set("a", "text", 0, 7))
is("text 7", store:get "a")
is("false exists false", store:add("a", 1))
is("false not found false", store:replace("b", 1))
is("true nil false", store:add(12, false))
is("false", store:get "12")
is("nil bad value type", store:set("b", {}))
is("nil nil key", store:get(nil))
is("nil empty key", store:set("", 1))
is("nil key too long", store:get(("k"):rep(65536)))
check.raises('bad "exptime" argument', store.set, store, "b", 1, -1)
store:delete "a"
is("nil", store:get "a")

is("nil not found", store:incr("n", 1))
is("11 nil false", store:incr("n", 1, 10))
is("10.5", store:incr("n", -0.5))
is("nil not a number", store:incr(12, 1))
is("0", store:ttl "n")
is("true", store:expire("n", 100))
is("100", store:ttl "n")
is("nil not found", store:ttl "absent")

is("1 2 3", store:rpush("list", "b"), store:rpush("list", 3), (store:lpush("list", "a")))
is("3 a 3", store:llen "list", store:lpop "list", (store:rpop "list"))
is("nil value is a list", store:get "list")
is("nil value not a list", store:lpush("n", 1))
is("b nil 0", store:lpop "list", store:lpop "list", (store:llen "list"))

store:set("brief", 1, 0.001)
ngx.sleep(0.01)
is("1 nil true", store:get_stale "brief")
is("nil", store:get "brief")
is("1 2", store:flush_expired(), #store:get_keys())
store:flush_all()
is("{} 1048576", store:get_keys(), store:capacity())

local big, has_evicted = ("x"):rep(100000), false
for index = 1, 20 do
  has_evicted = select(3, assert(store:set(index, big)))
end
is("true nil true", has_evicted, store:get(1), store:get(20) == big)
is("no memory", (select(2, store:safe_set("more", big))))
is("no memory", (select(2, store:set("huge", big:rep(11)))))
