-- Coroutines as iterators: permutations, and the leaves of two trees compared in step.
local function permutations(items)
  local function arrange(n)
    if n <= 1 then
      coroutine.yield(items)
      return
    end
    for i = 1, n do
      items[n], items[i] = items[i], items[n]
      arrange(n - 1)
      items[n], items[i] = items[i], items[n]
    end
  end
  return coroutine.wrap(function() arrange(#items) end)
end

local function build(first, last, skew)
  if first == last then return { value = first } end
  local middle = first + math.floor((last - first) * skew)
  return { left = build(first, middle, skew), right = build(middle + 1, last, skew) }
end

local function leaves(tree)
  local function visit(node)
    if node.value then
      coroutine.yield(node.value)
    else
      visit(node.left)
      visit(node.right)
    end
  end
  return coroutine.wrap(function() visit(tree) end)
end

local function same_leaves(a, b)
  local next_leaf = leaves(b)
  for value in leaves(a) do
    if value ~= next_leaf() then return false end
  end
  return next_leaf() == nil
end

local ascents = 0
for order in permutations({ 1, 2, 3, 4, 5, 6, 7, 8, 9 }) do
  if order[1] < order[2] and order[2] < order[3] then ascents = ascents + 1 end
end

local trees = {}
for size = 1, 40 do trees[size] = { even = build(1, size, 0.5), skewed = build(1, size, 0.25) } end
local matches = 0
for _ = 1, 70 do
  for _, a in ipairs(trees) do
    for _, b in ipairs(trees) do
      if same_leaves(a.even, b.skewed) then matches = matches + 1 end
    end
  end
end
print(ascents, matches)

--[[ output
60480	2800
]]
