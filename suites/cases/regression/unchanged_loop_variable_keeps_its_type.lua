-- No turn of the first loop changes x, so its type there rests on a check before the loop.
local function f(x, n, rare)
  local s, i = 0.5, 0
  while i < n do
    i = i + 1
    if rare then x = 1.5 end
    s = s + x
  end
  os.time()
  for j = 1, n do x = j + 0.5 end
  return s, x
end
for i = 1, 5000 do f(2.5, 2, false) end
print(f(2.5, 2, false))

--[[ output
5.5	2.5
]]
