-- Forty tables that never escape, with 2^40 ways down through them.
local source = "local c = ... local root = { left = false, right = false } local node, child = root "
  .. ("child = { left = false, right = false } node.left = child node.right = child node = child "):rep(40)
  .. "local x = { v = 1 } if c then x.v = 2 else x.v = 3 end if c == nil then kept = root end return x.v"
local f, sum = (loadstring or load)(source), 0
for i = 1, 30000 do sum = sum + f(i % 2 == 0) end
f()
print(sum, kept.left.right == kept.right.left)

--[[ output
75000	true
]]
