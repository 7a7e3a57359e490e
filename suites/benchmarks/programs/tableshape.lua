-- tableshape, a checker of types at run time, validates and repairs orders. The spam filter Rspamd carries it.
local support = require("support")
support.search(support.unpacked("debian/rspamd") .. "/usr/share/rspamd/lualib")
local types = require("tableshape").types

local amount = types.number + types.pattern("^%d+$") / tonumber
local mail = types.pattern("^[%w.]+@[%w.]+$")
local part
part = types.shape {
  code = types.pattern("^%u%u%-%d+$"):tag("codes[]"),
  count = amount * types.range(1, 50),
  finish = types.one_of { "matt", "gloss", "raw" } + types["nil"] / "raw",
  parts = types.array_of(types.proxy(function() return part end)):is_optional(),
}
local order = types.shape {
  id = types.integer,
  customer = types.shape({ name = types.string / string.upper, mail = mail }, { open = true }),
  notes = types.map_of(types.string, types.string + types.boolean),
  parts = types.array_of(part),
}

local random = support.random(7)
local function new_parts(depth)
  local parts = {}
  for i = 1, random(4) do
    parts[i] = {
      code = "PT-" .. random(9000),
      count = random(3) == 1 and tostring(random(50)) or random(51),
      finish = ({ "matt", "gloss" })[random(3)],
      parts = depth > 0 and random(2) == 1 and new_parts(depth - 1) or nil,
    }
  end
  return parts
end

local orders = {}
for id = 1, 300 do
  local customer = { name = "customer " .. id, mail = id % 23 == 0 and "none" or id .. "@example.org", since = id }
  orders[id] = { id = id, customer = customer, notes = { gift = id % 2 == 0, door = "back" }, parts = new_parts(2) }
end

support.report_rounds(55, function()
  local lines = {}
  for i, given in ipairs(orders) do
    local repaired, tags = order:transform(given)
    lines[i] = "refused"
    if repaired then
      local first = repaired.parts[1]
      lines[i] = table.concat({ repaired.customer.name, first.count, first.finish, #tags.codes }, " ")
    end
  end
  return table.concat(lines, "\n")
end)
