-- Doubly recursive calls on small whole numbers.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

print(fibonacci(36))

--[[ output
14930352
]]
