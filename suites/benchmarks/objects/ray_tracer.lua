-- Traces reflecting spheres, with vectors that overload the arithmetic operators.
local Vector = {}
Vector.__index = Vector

local function vector(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vector.__sub(a, b) return vector(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k, a.z * k) end
function Vector:dot(other) return self.x * other.x + self.y * other.y + self.z * other.z end
function Vector:unit() return self * (1 / math.sqrt(self:dot(self))) end

local Sphere = {}
Sphere.__index = Sphere

function Sphere.new(centre, radius, shine)
  return setmetatable({ centre = centre, radius = radius, shine = shine }, Sphere)
end

function Sphere:intersect(ray)
  local offset = self.centre - ray.origin
  local along = offset:dot(ray.direction)
  local discriminant = along * along - offset:dot(offset) + self.radius * self.radius
  if discriminant < 0 then return nil end
  local distance = along - math.sqrt(discriminant)
  return distance > 1e-6 and distance or nil
end

local scene = { Sphere.new(vector(0.0, -1001.0, 5.0), 1000.0, 0.2) }
for i = 1, 7 do
  scene[#scene + 1] = Sphere.new(vector(i * 1.1 - 4.4, i % 2 * 0.8, 5.0 + i % 3), 0.7, 0.5)
end
local light = vector(-0.5, 1.0, -0.6):unit()

local function nearest(ray)
  local best, best_distance = nil, math.huge
  for _, sphere in ipairs(scene) do
    local distance = sphere:intersect(ray)
    if distance and distance < best_distance then best, best_distance = sphere, distance end
  end
  return best, best_distance
end

local function trace(ray, depth)
  local sphere, distance = nearest(ray)
  if not sphere then return 0.1 end
  local point = ray.origin + ray.direction * distance
  local normal = (point - sphere.centre):unit()
  local brightness = 0.0
  if not nearest({ origin = point, direction = light }) then brightness = math.max(0.0, normal:dot(light)) end
  if depth == 0 then return brightness end
  local reflected = ray.direction - normal * (2 * ray.direction:dot(normal))
  return brightness + sphere.shine * trace({ origin = point, direction = reflected }, depth - 1)
end

local size, total = 230, 0.0
local eye = vector(0.0, 0.0, 0.0)
for row = 1, size do
  for column = 1, size do
    local direction = vector(column / size - 0.5, 0.5 - row / size, 0.8):unit()
    total = total + trace({ origin = eye, direction = direction }, 3)
  end
end
print(string.format("%.2f", total))

--[[ output
25693.74
]]
