-- The comparison's check of n moves out of the loop, and leaves one way to negate it.
local function count_to(n)
  local i = 0
  repeat
    i = i + 1
    if type(n) ~= "number" then result = 1 end
    result = -n
  until i >= n
end
count_to(12000)
print(result)

--[[ output
-12000
]]
