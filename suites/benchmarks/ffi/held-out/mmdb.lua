-- mmdblua looks addresses up in a MaxMind database.
local support = require("support")
support.search(support.unpacked("debian/lua-mmdb") .. "/usr/share/lua/5.1")
-- It unpacks only floats that way, and this database has none.
package.loaded["compat53.string"] = {}
local mmdb = require("mmdb")

local function big_endian(number, length)
  local bytes = {}
  for i = 1, length do bytes[i] = math.floor(number / 256 ^ (length - i)) % 256 end
  return string.char(unpack(bytes))
end

local STRING, UINT32, MAP = 2, 6, 7
local function header(kind, size) return string.char(kind * 32 + size) end
local function encode(value)
  if type(value) == "string" then return header(STRING, #value) .. value end
  if type(value) == "number" then return header(UINT32, 4) .. big_endian(value, 4) end
  local parts = { header(MAP, #value / 2) }
  for i, item in ipairs(value) do parts[i + 1] = encode(item) end
  return table.concat(parts)
end

-- A full binary tree, whose leaves are the networks of 10 bits.
local NODES, GAP = 2 ^ 10 - 1, 16
local random = support.random(21)
local tree, records, size = {}, {}, 0
for child = 1, 2 * NODES do
  tree[child] = big_endian(child < NODES and child or NODES + GAP + size, 3)
  if child >= NODES then
    local city = { "id", random(9000000), "name", "City " .. child, "people", random(900000) }
    records[#records + 1] = encode { "asn", random(65000), "city", city, "radius", random(500), "zone", random(24) }
    size = size + #records[#records]
  end
end

local path = os.tmpname()
local file = assert(io.open(path, "wb"))
local metadata = encode { "node_count", NODES, "record_size", 24, "ip_version", 4 }
assert(file:write(table.concat(tree), ("\0"):rep(GAP), table.concat(records), "\171\205\239MaxMind.com", metadata))
file:close()
local database = mmdb.open(path)
os.remove(path)

local addresses = {}
for i = 1, 1000 do addresses[i] = ("%d.%d.%d.%d"):format(random(255), random(255), random(255), random(255)) end

support.report_rounds(60, function()
  local lines = {}
  for i, address in ipairs(addresses) do
    local record = database:search_ipv4(address)
    lines[i] = record.city.name .. " " .. record.asn + record.city.id + record.city.people + record.radius + record.zone
  end
  return table.concat(lines, "\n")
end)
