-- Penlight's classes, ordered maps and sequences over a stock of parts.
local class = require("pl.class")
local OrderedMap = require("pl.OrderedMap")
local seq = require("pl.seq")
local tablex = require("pl.tablex")

local Part = class()
function Part:_init(name, weight) self.name, self.weight = name, weight end
function Part:cost() return self.weight * 3 end

local Assembly = class(Part)
function Assembly:_init(name, parts)
  self:super(name, 1)
  self.parts = parts
end
function Assembly:cost() return tablex.reduce("+", tablex.imap(function(part) return part:cost() end, self.parts)) end

local total = 0
for round = 1, 1200 do
  local stock = OrderedMap()
  for i = 1, 60 do
    local parts = {}
    for j = 1, 4 do parts[j] = Part("part " .. j, (i * j + round) % 17) end
    stock:set("assembly " .. i, i % 3 == 0 and Part("loose " .. i, i) or Assembly("kit " .. i, parts))
  end
  for _, item in stock:iter() do
    if item:is_a(Assembly) then total = total + item:cost() end
  end
  local costs = seq(stock:values()):map(function(item) return item:cost() end)
  total = total + costs:filter(function(cost) return cost > 60 end):sum()
end
print(("%d"):format(total))

--[[ output 5.1-5.4
11017818
]]
