-- Silent: ipairs follows __index from 5.3, so inherited items appear.
local defaults = { "-O2", "-Wall", "-g" }
local flags = setmetatable({ "-O0" }, { __index = defaults })
local line = "cc"
for _, flag in ipairs(flags) do line = line .. " " .. flag end --! metamethod
print(line)
