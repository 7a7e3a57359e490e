-- Silent: "arg" stops being the function's arguments and finds the script's instead.
local function total(...)
  local sum = 0
  for _, n in ipairs(arg) do sum = sum + n end --! vararg-table
  return sum
end
print(total(4, 5, 6))
