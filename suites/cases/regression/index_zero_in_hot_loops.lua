-- Native code expects index 0 of such an array to have a value, and every other key to be an element.
local function bump(t, first, last)
  for i = first, last do t[i] = (t[i] or 100) + 1 end
end
local function clear(t, i) t[i] = nil end
local function numbers(first, last)
  local t = {}
  for i = first, last do t[i] = i end
  return t
end
local function warm()
  local t = numbers(0, 50)
  for _ = 1, 500 do bump(t, 0, 50) end
  return t
end

local t = warm()
print(t[0], t[50])
clear(t, 0)
bump(t, 0, 50)
print(t[0], t[50])

t = warm()
bump(t, -2, 52)
print(t[-2], t[-1], t[0], t[52])

warm()
t = numbers(1, 50)
bump(t, 0, 50)
print(t[0], t[50])

t = warm()
setmetatable(t, { __index = function() return 7 end, __newindex = function(_, key) print("new", key) end })
clear(t, 0)
bump(t, 0, 50)
print(rawget(t, 0), t[50])

-- The entry of 0 moves while the loop runs.
t = warm()
local function crowd(round) t["key" .. round] = round end
local sum = 0
for round = 1, 300 do
  for i = 0, 50 do
    t[i] = t[i] + 1
    sum = sum + t[i]
  end
  crowd(round)
end
print(t[0], sum)

--[[ output
500	550
101	551
101	101	501	101
101	51
new	0
nil	551
800	10335150
]]
