-- dkjson: values of every kind through both directions, and what it says of bad input.
local json = require("dkjson")

local order = { "id", "name", "tags", "nested", "ratio", "none" }
local record = {
  id = 7,
  name = 'quote " backslash \\ control \1 \127 accent \195\169 separator \226\128\168',
  tags = { "a", true, false, json.null, {} },
  nested = { id = -0.5, tags = { 1e100, 2 ^ 53, 1 / 3, 1e-7, 100, 3.0 } },
  ratio = math.huge,
}
for _, indent in ipairs({ false, true }) do
  local text = json.encode(record, { keyorder = order, indent = indent })
  print(text)
  print(json.encode(json.decode(text, 1, json.null), { keyorder = order }))
end
print(json.encode({ [1] = "sparse", [3] = "array" }), json.encode({ [1000] = "object" }))
print(json.encode(setmetatable({}, { __tojson = function() return '"custom"' end })))

-- Its other decoder stands on the C module lpeg, which is not built for every version.
local decoders = { json.decode, pcall(require, "lpeg") and json.use_lpeg().decode or nil }

for _, text in ipairs({
  "0", "-0", "1.0", "1e2", "9007199254740993", "12345678901234567890", '"\\u00e9\\ud83c\\udf19\\n"',
  " /* comment */ true", "\239\187\191null", "[1, 2", '{"a": }', '"unterminated', "[1,\n  nope]", "",
}) do
  for _, decode in ipairs(decoders) do
    local value, position, problem = decode(text)
    print(text, type(value) == "table" and #value or value, position, problem)
  end
end

local cycle = {}
cycle[1] = cycle
print(pcall(json.encode, cycle))
print(pcall(json.encode, { print }))

local rows = {}
for i = 1, 3000 do rows[i] = { id = i, ratio = i / 7, name = ("row %d"):format(i) } end
local text = json.encode(rows, { keyorder = order })
for _, decode in ipairs(decoders) do print(#text, json.encode(decode(text), { keyorder = order }) == text) end
