-- Backtracking search that counts the placements of non-attacking queens.
local function solve(size)
  local columns, rising, falling = {}, {}, {}
  for i = 1, 2 * size do columns[i], rising[i], falling[i] = false, false, false end

  local function place(row)
    if row > size then return 1 end
    local solutions = 0
    for column = 1, size do
      local up, down = row + column, row - column + size
      if not (columns[column] or rising[up] or falling[down]) then
        columns[column], rising[up], falling[down] = true, true, true
        solutions = solutions + place(row + 1)
        columns[column], rising[up], falling[down] = false, false, false
      end
    end
    return solutions
  end
  return place(1)
end

for _ = 1, 2 do print(solve(10), solve(11), solve(12)) end

--[[ output
724	2680	14200
724	2680	14200
]]
