-- An in-place fast Fourier transform and its inverse, over two arrays of floats.
local function reorder(re, im, n)
  local j = 1
  for i = 1, n - 1 do
    if i < j then re[i], re[j], im[i], im[j] = re[j], re[i], im[j], im[i] end
    local half = math.floor(n / 2)
    while half < j do j, half = j - half, math.floor(half / 2) end
    j = j + half
  end
end

local function transform(re, im, sign)
  local n, span = #re, 1
  reorder(re, im, n)
  while span < n do
    for k = 1, span do
      local angle = sign * math.pi * (k - 1) / span
      local c, s = math.cos(angle), math.sin(angle)
      for i = k, n, 2 * span do
        local j = i + span
        local x, y = c * re[j] - s * im[j], s * re[j] + c * im[j]
        re[j], im[j] = re[i] - x, im[i] - y
        re[i], im[i] = re[i] + x, im[i] + y
      end
    end
    span = span * 2
  end
end

local n = 4096
local re, im = {}, {}
for i = 1, n do re[i], im[i] = math.sin(i / 10) + i % 5, 0.0 end
local energy = 0.0
for _ = 1, 190 do
  transform(re, im, -1)
  energy = energy + math.sqrt(re[66] ^ 2 + im[66] ^ 2)
  transform(re, im, 1)
  for i = 1, n do re[i], im[i] = re[i] / n, im[i] / n end
end
print(string.format("%.2f %.4f", energy, re[100]))

--[[ output
366198.63 -0.5440
]]
