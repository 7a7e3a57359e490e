local function results(n)
  local i = 0
  return function() i = i + 1; if i <= n then return coroutine.yield(i) end end --! coroutine
end
local task = coroutine.wrap(function() for r in results(2) do print("got", r) end print "done" end) --! coroutine
task() task "a" task "b"
