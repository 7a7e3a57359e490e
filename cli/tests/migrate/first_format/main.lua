local compat = dofile((debug.getinfo(1, "S").source:match("^@(.*[/\\])") or "") .. "lua51_compat.lua")
local f = compat.setfenv(function() return x end, { x = "inner" })
print(f())
