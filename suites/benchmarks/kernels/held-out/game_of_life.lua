-- Conway's Life on a wrapping grid: neighbour sums over nested arrays.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local size = 100
local grid, spare = {}, {}
for y = 1, size do
  grid[y], spare[y] = {}, {}
  for x = 1, size do grid[y][x], spare[y][x] = random(3) == 1 and 1 or 0, 0 end
end

local population = 0
for _ = 1, 1200 do
  for y = 1, size do
    local above, row, below = grid[(y - 2) % size + 1], grid[y], grid[y % size + 1]
    for x = 1, size do
      local left, right = (x - 2) % size + 1, x % size + 1
      local neighbours = above[left] + above[x] + above[right] + row[left] + row[right]
        + below[left] + below[x] + below[right]
      local alive = (neighbours == 3 or neighbours == 2 and row[x] == 1) and 1 or 0
      spare[y][x] = alive
      population = population + alive
    end
  end
  grid, spare = spare, grid
end
print(population)

--[[ output
713661
]]
