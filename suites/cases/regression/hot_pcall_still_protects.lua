-- A protected call that has always succeeded meets an error, a yield and a second protected call.
local function half(n, action)
  if action then return action(n) end
  return n / 2, n
end
local function nested(n, action) return pcall(half, n, action) end

local function run(last, action)
  local total, report = 0, nil
  for i = 1, 5000 do
    local outer, inner, value = pcall(nested, i < 5000 and i or last, i == 5000 and action or nil)
    if i < 5000 then total = total + value end
    report = { outer, inner, (tostring(value):gsub(".*: ", "")) }
  end
  print(("%d"):format(total), report[1], report[2], report[3]:match("attempt to %a+") or report[3])
end

run({})
run(1, function() error("raised") end)
run(1, function() return debug.getinfo(3, "f").func == pcall or debug.getinfo(2, "f").func == pcall end)
local resume = coroutine.wrap(run)
if resume(1, coroutine.yield) then resume("resumed") end

--[[ output 5.1
6248750	true	false	attempt to perform
6248750	true	false	raised
6248750	true	true	true
6248750	true	false	attempt to yield
]]
--[[ output 5.2-5.5
6248750	true	false	attempt to perform
6248750	true	false	raised
6248750	true	true	true
6248750	true	true	resumed
]]
