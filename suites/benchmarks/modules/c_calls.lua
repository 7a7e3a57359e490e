-- Calls into C that do next to nothing.
local bit = require("bit")

local hash = 0
for i = 1, 6000000 do hash = bit.bxor(bit.rol(hash, 5) + i, 2027) end
print(hash)

--[[ output 5.1-5.4
-374769198
]]
