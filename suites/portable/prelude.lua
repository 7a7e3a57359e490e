-- Picks the portable form of the official suite in the current folder, before its all.lua runs.
-- luacheck: globals _U _soft _port _no32 _noposix assert loadfile pcall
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
  -- This all.lua resets its switches. The others skip tests that need POSIX or a 32-bit size_t.
  on_loading["main.lua"] = function() _port, _noposix, _no32 = true, true, true end
end

-- The lines of files.lua whose assertions fail under Wine, as they do for PUC-Lua's own build there.
local failing_under_wine = {
  -- Windows cannot rename or remove a file that is open, and has no line buffering.
  ["Lua 5.1"] = { 64, 72, 94, 113, 114, 115, 202, 250 },
  -- Wine's C library reports no error for reading a file that is open only for writing (three lines), and does not
  -- flush a file that is open for appending at a seek (the last).
  ["Lua 5.2"] = { 199, 205, 209, 478 },
  ["Lua 5.3"] = { 321, 327, 331, 600 },
  ["Lua 5.4"] = { 373, 379, 383, 691 },
  -- The same, and closing /dev/full fails after a flush has.
  ["Lua 5.5"] = { 377, 383, 387, 479, 712 },
}

if os.getenv("WINEPREFIX") and package.config:sub(1, 1) == "\\" then
  local real_assert, getinfo, stderr, is_excused = assert, debug.getinfo, io.stderr, {}
  for _, line in ipairs(failing_under_wine[_VERSION]) do is_excused[line] = true end
  on_loading["files.lua"] = function()
    assert = function(holds, ...)
      local caller = not holds and getinfo(2, "Sl")
      if not (caller and caller.short_src == "files.lua" and is_excused[caller.currentline]) then
        return real_assert(holds, ...)
      end
      stderr:write("\nexcused: files.lua:", caller.currentline, "\n")
    end
  end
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
