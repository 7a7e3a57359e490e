-- Picks the portable form of the official suite in the current folder, before its all.lua runs.
-- luacheck: globals _U _soft _port _no32 loadfile pcall
local real_loadfile, real_pcall = loadfile, pcall
local is_light = os.getenv("LUA_PORTABLE_WHOLE") ~= "1"

if _VERSION == "Lua 5.1" then
  _soft = is_light or nil
else
  _U, _port = is_light or nil, true
end

-- What is done as all.lua loads a file. The result, if any, runs in that file's place.
local on_loading = {}
if _VERSION == "Lua 5.1" then
  -- This suite has no switch for it, and the later ones leave the file out: it needs a Unix shell.
  on_loading["main.lua"] = function() return function() end end
  -- The file first expects a string to overflow a 32-bit size_t, so its first pcall is answered for it.
  on_loading["big.lua"] = function()
    pcall = function()
      pcall = real_pcall
      return false, "overflow"
    end
  end
elseif _VERSION == "Lua 5.2" then
  -- This all.lua resets its switches. The second skips a test that needs a 32-bit size_t.
  on_loading["main.lua"] = function() _port, _no32 = true, true end
end

local hooks_left = 0
for _ in pairs(on_loading) do hooks_left = hooks_left + 1 end
if hooks_left > 0 then
  loadfile = function(name, ...)
    local hook = on_loading[name]
    if not hook then return real_loadfile(name, ...) end
    hooks_left = hooks_left - 1
    if hooks_left == 0 then loadfile = real_loadfile end
    local stand_in = hook()
    if stand_in then return stand_in end
    return real_loadfile(name, ...)
  end
end
