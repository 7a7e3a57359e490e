-- inspect: keys of every type, cycles, metatables, escapes and its options.
local inspect = require("inspect")

local shared = { "shared" }
local value = { 1, 2.5, "three", shared, again = shared, ["not a name"] = "\0\1\n'\"", [10] = true, [true] = print }
value.self = value
setmetatable(value, { __index = { inherited = 1 } })

print(inspect(value))
print(inspect(value, { depth = 1, newline = " ", indent = "" }))
print(inspect({ { { 1e15, 2 ^ 63, 1 / 3, 4 / 2 } } }))
print(inspect({ secret = "x", open = { secret = "y", 1 } }, {
  process = function(item, path)
    if path[#path] ~= "secret" then return item end
  end,
}))
