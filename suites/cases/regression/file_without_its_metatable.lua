-- It is the metatable that makes a userdata a file.
local file = io.tmpfile()
file:close()
print(io.type(file))
debug.setmetatable(file, {})
print(io.type(file))

--[[ output
closed file
nil
]]
