-- A count that is not positive asks for no event, yet `gethook` gives it back.
local thread = coroutine.create(function() for _ = 1, 100 do end end)
for _, mask in ipairs { "", "r" } do
  debug.sethook(thread, print, mask, -5)
  print(select(2, debug.gethook(thread)))
end
debug.sethook(thread, error, "", -1)
print(coroutine.resume(thread))

--[[ output 5.1-5.3
	-5
r	-5
true
]]
--[[ output 5.4-5.5

r	-5
true
]]
