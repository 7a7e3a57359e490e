-- Multiplies square matrices held as arrays of rows.
local function matrix(n, element)
  local rows = {}
  for i = 1, n do
    rows[i] = {}
    for j = 1, n do rows[i][j] = element(i, j) end
  end
  return rows
end

local function multiply(a, b)
  local product = {}
  for i = 1, #a do
    local row, result = a[i], {}
    for j = 1, #b[1] do
      local sum = 0.0
      for k = 1, #b do sum = sum + row[k] * b[k][j] end
      result[j] = sum
    end
    product[i] = result
  end
  return product
end

local n = 200
local step = matrix(n, function(i, j) return (i * j % 7 + 1) / (4 * n) end)
local power = matrix(n, function(i, j) return (i + 2 * j) % 11 / 4 end)
for _ = 1, 6 do power = multiply(power, step) end
local trace = 0.0
for i = 1, n do trace = trace + power[i][i] end
print(string.format("%.6f", trace))

--[[ output
197.597816
]]
