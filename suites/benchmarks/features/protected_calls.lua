-- Validation through pcall and xpcall, with errors that are strings and errors that are tables.
local function check_order(order)
  assert(type(order.quantity) == "number", "quantity must be a number")
  if order.quantity % 10 == 0 then error({ code = order.quantity % 7 }) end
  if order.quantity % 17 == 0 then error("out of stock", 0) end
  return order.quantity * order.price
end

local function describe(problem)
  return type(problem) == "table" and problem.code or #problem
end

local order = { quantity = 0, price = 3 }
local function check_current() return check_order(order) end

local revenue, failures = 0, 0
for i = 1, 1200000 do
  order.quantity = i % 1000
  local ok, result = pcall(check_order, order)
  if ok then revenue = revenue + result else failures = failures + describe(result) end
  ok, result = xpcall(check_current, describe)
  if not ok then failures = failures + result end
end
print(revenue, failures)

--[[ output
1524466800	2239200
]]
