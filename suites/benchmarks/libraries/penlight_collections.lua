-- Penlight's classes, lists, sets, ordered maps and table utilities.
local class = require("pl.class")
local List = require("pl.List")
local OrderedMap = require("pl.OrderedMap")
local Set = require("pl.Set")
local tablex = require("pl.tablex")

local Item = class()
function Item:_init(id) self.id, self.price = id, id * 37 % 101 end
function Item:cost() return self.price end

local Taxed = class(Item)
function Taxed:_init(id)
  self:super(id)
  self.tax = id % 7
end
function Taxed:cost() return self.price + self.tax end

local total = 0
for round = 1, 350 do
  local items = List.range(1, 300):map(function(id) return id % 2 == 0 and Item(id + round) or Taxed(id) end)
  local costs = items:map(function(item) return item:cost() end):filter(function(cost) return cost > 10 end)
  local by_name = OrderedMap()
  for item in items:iter() do by_name:set("item" .. item.id, item:is_a(Taxed)) end
  local shared = Set(costs) * Set(List.range(1, 60))
  assert(tablex.deepcompare(items, tablex.deepcopy(items), true))
  total = total + costs:sorted():slice(1, 50):reduce("+") + Set.len(shared) + #by_name:keys()
end
print(total)

--[[ output 5.1-5.4
440002
]]
