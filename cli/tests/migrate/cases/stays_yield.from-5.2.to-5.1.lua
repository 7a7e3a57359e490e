local function wait() coroutine.yield("paused") end --! coroutine
print(coroutine.wrap(function() return pcall(wait) end)())
