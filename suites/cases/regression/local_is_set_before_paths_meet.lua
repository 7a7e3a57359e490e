-- The debug library changes the type of a variable during a call, on one of two paths that then meet.
local function poke(i) if i == 30000 then debug.setlocal(3, 2, "changed") end end
local function after_call(i)
  local x = i + 1
  if i % 2 == 0 then pcall(poke, i) else x = x + 1 end
  return x
end
local result
for i = 1, 30000 do result = after_call(i) end
print(result)

--[[ output
changed
]]
