-- Bodies that attract each other: float arithmetic on the fields of a few records.
local bodies = { { x = 0.0, y = 0.0, z = 0.0, vx = 0.0, vy = 0.0, vz = 0.0, mass = 40.0 } }
for i = 1, 5 do
  local radius = 2.0 * i
  local speed = math.sqrt(40 / radius)
  bodies[i + 1] = { x = radius, y = 0.0, z = 0.1 * i, vx = 0.0, vy = speed, vz = 0.0, mass = 0.001 * i }
end

local function advance(dt)
  for i = 1, #bodies do
    local a = bodies[i]
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local squared = dx * dx + dy * dy + dz * dz
      local pull = dt / (squared * math.sqrt(squared))
      a.vx, a.vy, a.vz = a.vx - dx * b.mass * pull, a.vy - dy * b.mass * pull, a.vz - dz * b.mass * pull
      b.vx, b.vy, b.vz = b.vx + dx * a.mass * pull, b.vy + dy * a.mass * pull, b.vz + dz * a.mass * pull
    end
  end
  for _, body in ipairs(bodies) do
    body.x, body.y, body.z = body.x + dt * body.vx, body.y + dt * body.vy, body.z + dt * body.vz
  end
end

for _ = 1, 220000 do advance(0.001) end
print(string.format("%.4f %.4f", bodies[2].x, bodies[6].y))

--[[ output
1.9977 -1.2730
]]
