-- An ordered map on a self-balancing tree: inserts, lookups, removals and an in-order walk.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function height(node) return node and node.height or 0 end

local function update(node)
  node.height = math.max(height(node.left), height(node.right)) + 1
  return node
end

local function rotate_right(node)
  local top = node.left
  node.left = top.right
  top.right = update(node)
  return update(top)
end

local function rotate_left(node)
  local top = node.right
  node.right = top.left
  top.left = update(node)
  return update(top)
end

local function balance(node)
  local lean = height(node.left) - height(node.right)
  if lean > 1 then
    if height(node.left.left) < height(node.left.right) then node.left = rotate_left(node.left) end
    return rotate_right(node)
  elseif lean < -1 then
    if height(node.right.right) < height(node.right.left) then node.right = rotate_right(node.right) end
    return rotate_left(node)
  end
  return update(node)
end

local function insert(node, key, value)
  if not node then return { key = key, value = value, height = 1 } end
  if key < node.key then
    node.left = insert(node.left, key, value)
  elseif key > node.key then
    node.right = insert(node.right, key, value)
  else
    node.value = value
  end
  return balance(node)
end

local function remove(node, key)
  if not node then return nil end
  if key < node.key then
    node.left = remove(node.left, key)
  elseif key > node.key then
    node.right = remove(node.right, key)
  elseif node.left and node.right then
    local successor = node.right
    while successor.left do successor = successor.left end
    node.key, node.value = successor.key, successor.value
    node.right = remove(node.right, successor.key)
  else
    return node.left or node.right
  end
  return balance(node)
end

local function find(node, key)
  while node and node.key ~= key do
    if key < node.key then node = node.left else node = node.right end
  end
  return node and node.value
end

local function walk(node, visit)
  if node then
    walk(node.left, visit)
    visit(node.key, node.value)
    walk(node.right, visit)
  end
end

local root, hits = nil, 0
for i = 1, 100000 do
  root = insert(root, random(20000), i)
  if find(root, random(20000)) then hits = hits + 1 end
  if i % 2 == 0 then root = remove(root, random(20000)) end
end
local checksum = 0
walk(root, function(key, value) checksum = (checksum * 31 + key + value) % 1000003 end)
print(hits, height(root), checksum)

--[[ output
57690	16	448171
]]
