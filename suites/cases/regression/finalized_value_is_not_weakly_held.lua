-- On 5.1 a userdata that its finalizer has kept alive is still cleared from a table with weak values.
local saved
local function drop()
  local function keep(object) saved = object end
  if newproxy then getmetatable(newproxy(true)).__gc = keep else setmetatable({}, { __gc = keep }) end
end
drop()
collectgarbage()
local values, keys = setmetatable({ saved }, { __mode = "v" }), setmetatable({ [saved] = 1 }, { __mode = "k" })
collectgarbage()
print(values[1] ~= nil, keys[saved])

--[[ output 5.1
false	1
]]

--[[ output 5.2-5.5
true	1
]]
