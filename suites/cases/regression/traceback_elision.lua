-- Where a traceback leaves levels out depends on the depth and on the first level.
local function descend(depth, level)
  if depth == 0 then
    return (debug.traceback("", level))
  end
  return (descend(depth - 1, level))
end

for _, level in ipairs { 0, 1, 13 } do
  local shapes = {}
  for _, depth in ipairs { 19, 20, 21, 22, 23, 40 } do
    local text = coroutine.wrap(descend)(depth, level)
    local _, lines = text:gsub("\n\t", "")
    local _, before = (text:match("^(.-)\n\t%.%.%.") or ""):gsub("\n\t", "")
    shapes[#shapes + 1] = before .. "/" .. lines .. (text:match("%(skipping.-%)") or "")
  end
  print(table.concat(shapes, " "))
end

--[[ output 5.1
0/21 0/22 0/23 12/23 12/23 12/23
0/20 0/21 0/22 11/22 11/22 11/22
0/8 0/9 0/10 0/11 0/11 0/11
]]
--[[ output 5.2
0/21 0/22 0/23 11/23 11/23 11/23
0/20 0/21 0/22 10/22 10/22 10/22
0/8 0/9 0/10 0/11 0/12 0/29
]]
--[[ output 5.3
0/21 0/22 10/22 10/22 10/22 10/22
0/20 0/21 0/22 10/22 10/22 10/22
0/8 0/9 0/10 0/11 0/12 10/22
]]
--[[ output 5.4-5.5
0/21 0/22 10/22(skipping 1 levels) 10/22(skipping 2 levels) 10/22(skipping 3 levels) 10/22(skipping 20 levels)
0/20 0/21 0/22 10/22(skipping 1 levels) 10/22(skipping 2 levels) 10/22(skipping 19 levels)
0/8 0/9 0/10 0/11 0/12 10/22(skipping 7 levels)
]]
