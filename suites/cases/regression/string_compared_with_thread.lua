-- 5.1 takes the two types for one.
local thread = coroutine.create(function() end)
local function message(a, b)
  return select(2, pcall(function() return a < b end)):match("attempt.*")
end
print(message("a", thread))
print(message(thread, "a"))

--[[ output 5.1
attempt to compare two string values
attempt to compare two thread values
]]
--[[ output 5.2-5.5
attempt to compare string with thread
attempt to compare thread with string
]]
