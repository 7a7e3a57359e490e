-- 5.1 refuses a nil or NaN key before it looks for `__newindex`, in a store that has long gone to the handler too.
local stores = 0
local proxy = setmetatable({}, { __newindex = function() stores = stores + 1 end })

for _, odd in ipairs({ {}, { 0 / 0 }, { 0.5 } }) do
  local store = assert((loadstring or load)("local t, key = ... t[key] = 1", "=store"))
  for i = 1, 20000 do
    store(proxy, i % 2 == 0 and "name" or i + 0.25)
  end
  print(pcall(store, proxy, odd[1]))
end
print(stores)

--[[ output 5.1
false	store:1: table index is nil
false	store:1: table index is NaN
true
60001
]]
--[[ output 5.2-5.5
true
true
true
60003
]]
