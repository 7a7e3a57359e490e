-- The order of keys is the reference's where that is the same in every run.
local function show(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  print(table.concat(keys, " "))
end

local spells = { [133] = 1, [116] = 1, [2136] = 1, [5143] = 1, [122] = 1 }
show(spells)
spells[116], spells[true], spells[0.5] = nil, 1, 1
show(spells)
show { [1] = 1, [2] = 1, [3] = 1 }

-- 5.5 leaves spare nodes when an array moves to a hash part that had none.
local window = {}
for i = 1, 30 do window[i] = i end
for i = 1, 27 do window[i] = nil end
window[122] = true
show(window)

-- These all have one home in the reference.
local colliding = {}
for i = 1, 6 do colliding[i * 7 * 8] = true end
show(colliding)

-- Storing nil under an absent key does not end a traversal.
local list = {}
for i = 1, 100 do list[i] = "item" .. i end
for i, name in pairs(list) do list[i], list[name] = nil, nil end
print(next(list))

if _VERSION == "Lua 5.1" then
  show { name = 1, level = 1, class = 1, guild = 1, gold = 1, zone = 1 }
  show { name = 1, level = nil, class = 1, guild = nil, gold = 1, zone = 1 }
  for _, library in ipairs { string, table, math, debug, package, io, os, coroutine, debug.getinfo(1) } do show(library) end
end

--[[ output 5.1
133 122 2136 116 5143
133 122 2136 true 0.5 5143
1 2 3
30 28 29 122
168 112 280 336 56 224
nil
name gold zone level guild class
name gold class zone
sub upper len gfind rep find match char dump gmatch reverse byte format gsub lower
setn insert getn foreachi maxn foreach concat sort remove
log max acos huge ldexp pi cos tanh pow deg tan cosh sinh random randomseed frexp ceil floor rad abs sqrt modf asin min mod fmod log10 atan2 exp sin atan
getupvalue debug sethook getmetatable gethook setmetatable setlocal traceback setfenv getinfo setupvalue getlocal getregistry getfenv
preload loadlib loaded loaders cpath config path seeall
lines write close flush open output type read stderr stdin input stdout popen tmpfile
exit setlocale date getenv difftime remove time clock tmpname rename execute
resume yield status wrap create running
nups what func lastlinedefined source currentline namewhat linedefined short_src
]]

--[[ output 5.2
133 2136 122 5143 116
true 133 5143 2136 122 0.5
2 1 3
29 30 28 122
56 168 336 280 224 112
nil
]]

--[[ output 5.3
2136 122 116 133 5143
2136 0.5 122 133 true 5143
1 2 3
28 29 30 122
56 336 280 112 224 168
nil
]]

--[[ output 5.4
133 2136 122 116 5143
133 2136 122 5143 true 0.5
3 1 2
30 28 29 122
168 336 280 224 56 112
nil
]]

--[[ output 5.5
133 2136 122 116 5143
133 2136 122 5143 true 0.5
3 1 2
28 29 30 122
168 336 280 224 56 112
nil
]]
