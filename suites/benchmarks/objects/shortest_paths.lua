-- Dijkstra's algorithm over a graph of node and edge objects, with a binary heap class.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local Heap = {}
Heap.__index = Heap

function Heap.new(before) return setmetatable({ items = {}, size = 0, before = before }, Heap) end
function Heap:is_empty() return self.size == 0 end

function Heap:push(item)
  local items = self.items
  self.size = self.size + 1
  local i = self.size
  while i > 1 do
    local parent = math.floor(i / 2)
    if not self.before(item, items[parent]) then break end
    items[i] = items[parent]
    i = parent
  end
  items[i] = item
end

function Heap:pop()
  local items = self.items
  local top, last = items[1], items[self.size]
  items[self.size] = nil
  self.size = self.size - 1
  local i = 1
  while 2 * i <= self.size do
    local child = 2 * i
    if child < self.size and self.before(items[child + 1], items[child]) then child = child + 1 end
    if not self.before(items[child], last) then break end
    items[i] = items[child]
    i = child
  end
  if self.size > 0 then items[i] = last end
  return top
end

local nodes = {}
for i = 1, 5000 do nodes[i] = { id = i, edges = {} } end
for _, node in ipairs(nodes) do
  for _ = 1, 6 do
    table.insert(node.edges, { to = nodes[random(#nodes)], weight = random(100) })
  end
end

local function distances_from(source)
  local distance = { [source] = 0 }
  local heap = Heap.new(function(a, b) return a.cost < b.cost end)
  heap:push({ node = source, cost = 0 })
  while not heap:is_empty() do
    local entry = heap:pop()
    if entry.cost == distance[entry.node] then
      for _, edge in ipairs(entry.node.edges) do
        local cost = entry.cost + edge.weight
        if cost < (distance[edge.to] or math.huge) then
          distance[edge.to] = cost
          heap:push({ node = edge.to, cost = cost })
        end
      end
    end
  end
  return distance
end

local total, reached = 0, 0
for source = 1, 30 do
  for _, cost in pairs(distances_from(nodes[source])) do
    total, reached = total + cost, reached + 1
  end
end
print(total, reached)

--[[ output
22602885	149820
]]
