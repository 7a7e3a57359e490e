-- A field of `debug.getinfo` that is nil still takes a place in the order of 5.1's keys.
local function keys(info)
  local list = {}
  for key in pairs(info or {}) do list[#list + 1] = key end
  if _VERSION ~= "Lua 5.1" then table.sort(list) end
  return table.concat(list, " ")
end
local function caller() return debug.getinfo(2, "Slnf") end
local function lost() return caller() end

print(keys(debug.getinfo(print, "SlnfL")))
if _VERSION == "Lua 5.1" then print(keys(lost())) end

--[[ output 5.1
func lastlinedefined source what currentline namewhat linedefined short_src
source what short_src lastlinedefined currentline namewhat linedefined name
]]
--[[ output 5.2-5.5
currentline func lastlinedefined linedefined namewhat short_src source what
]]
