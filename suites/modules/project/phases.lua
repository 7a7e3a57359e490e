--- The phases of the moon.
-- @module phases
local phases = {}

local NAMES = { "new", "waxing", "full", "waning" }

--- The name of a phase.
-- @tparam number age the part of the month that has passed
-- @treturn string one of four names
-- @raise if the age is no number
function phases.name(age)
  assert(type(age) == "number", "an age is a number")
  return NAMES[math.floor(age * 4 + 0.5) % 4 + 1]
end

return phases
