-- Builds and walks many short-lived trees while one large tree stays alive.
local function build(depth)
  if depth == 0 then return { left = false, right = false } end
  return { left = build(depth - 1), right = build(depth - 1) }
end

local function count(tree)
  if not tree.left then return 1 end
  return 1 + count(tree.left) + count(tree.right)
end

local max_depth = 14
local long_lived = build(max_depth + 1)
for depth = 4, max_depth, 2 do
  local nodes = 0
  for _ = 1, 2 ^ (max_depth - depth + 4) do
    nodes = nodes + count(build(depth))
  end
  print(string.format("depth %d: %d nodes", depth, nodes))
end
print(count(long_lived))

--[[ output
depth 4: 507904 nodes
depth 6: 520192 nodes
depth 8: 523264 nodes
depth 10: 524032 nodes
depth 12: 524224 nodes
depth 14: 524272 nodes
65535
]]
