-- Resuming a coroutine that is active is refused in each version's words.
local function wrapped_calls_itself(...)
  local resume
  resume = coroutine.wrap(function(...) return pcall(resume, ...) end)
  return resume(...)
end
print(wrapped_calls_itself())
print(wrapped_calls_itself(1))

local outer
outer = coroutine.create(function()
  print(coroutine.resume(outer))
  print(coroutine.wrap(function() return coroutine.resume(outer) end)())
end)
coroutine.resume(outer)
print(coroutine.resume(outer))

--[[ output 5.1
false	cannot resume running coroutine
false	cannot resume running coroutine
false	cannot resume running coroutine
false	cannot resume normal coroutine
false	cannot resume dead coroutine
]]
--[[ output 5.2-5.3
false	cannot resume dead coroutine
false	cannot resume non-suspended coroutine
false	cannot resume non-suspended coroutine
false	cannot resume dead coroutine
false	cannot resume dead coroutine
]]
--[[ output 5.4-5.5
false	cannot resume non-suspended coroutine
false	cannot resume non-suspended coroutine
false	cannot resume non-suspended coroutine
false	cannot resume non-suspended coroutine
false	cannot resume dead coroutine
]]
