-- A three-level class hierarchy with constructors that chain, and polymorphic method calls.
local function class(parent)
  local cls = {}
  cls.__index = cls
  cls.super = parent
  function cls.new(...)
    local object = setmetatable({}, cls)
    object:init(...)
    return object
  end
  return setmetatable(cls, parent and { __index = parent })
end

local Shape = class()
function Shape:init(x, y) self.x, self.y = x, y end
function Shape:move(dx, dy) self.x, self.y = self.x + dx, self.y + dy end
function Shape:compactness() return self:area() / (self:perimeter() + 1) end

local Circle = class(Shape)
function Circle:init(x, y, radius)
  Circle.super.init(self, x, y)
  self.radius = radius
end
function Circle:area() return math.pi * self.radius * self.radius end
function Circle:perimeter() return 2 * math.pi * self.radius end

local Rectangle = class(Shape)
function Rectangle:init(x, y, width, height)
  Rectangle.super.init(self, x, y)
  self.width, self.height = width, height
end
function Rectangle:area() return self.width * self.height end
function Rectangle:perimeter() return 2 * (self.width + self.height) end

local Square = class(Rectangle)
function Square:init(x, y, side) Square.super.init(self, x, y, side, side) end
function Square:perimeter() return 4 * self.width end

local function make_scene(size)
  local scene = {}
  for i = 1, size do
    if i % 3 == 0 then
      scene[i] = Circle.new(i, -i, i % 7 + 1)
    elseif i % 3 == 1 then
      scene[i] = Rectangle.new(i, i, i % 5 + 1, i % 11 + 1)
    else
      scene[i] = Square.new(-i, i, i % 13 + 1)
    end
  end
  return scene
end

local total, drift = 0, 0
for _ = 1, 300 do
  local scene = make_scene(1000)
  for step = 1, 8 do
    for _, shape in ipairs(scene) do
      shape:move(step, 1)
      total = total + shape:compactness()
    end
  end
  drift = drift + scene[#scene].x
end
print(string.format("%.3f %d", total, drift))

--[[ output
3558173.955 310800
]]
