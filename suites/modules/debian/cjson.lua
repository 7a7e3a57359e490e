local support, cjson, safe = require "support", require "cjson", require "cjson.safe"
local show, try = support.show, support.try

for _, text in ipairs {
  "1", "-0.5e3", "9007199254740993", '"a\\u00e9\\ud83c\\udf19\\n"', "[]", "{}", '[1,[2,[3,null]],{"a":{"b":false}}]',
  "", "[1,]", '{"a" 1}', "nul", ("["):rep(2000),
} do
  try("decode", cjson.decode, text)
  show("safely", safe.decode(text))
end
show("null", cjson.decode("null") == cjson.null, cjson.encode { cjson.null })

local cyclic = {}
cyclic[1] = cyclic
for _, value in ipairs {
  1e100, 0.1, 2 ^ 53, "a\0\"/", { 1, 2, nil, 4 }, { [1000] = 1 }, { key = { {} } }, { [true] = 1 }, print, 1 / 0, cyclic,
} do
  try("encode", cjson.encode, value)
end

local own = cjson.new()
show("settings", own.encode_number_precision(3), own.encode_sparse_array(true), own.encode(math.pi), cjson.encode(math.pi))
try("bad setting", own.encode_max_depth, 0)

local records = {}
for i = 1, 2000 do records[i] = { id = i, name = "record " .. i, tags = { "a", i % 7 }, ["key" .. i % 50] = i / 8 } end
local total = 0
for _ = 1, 3 do
  records = cjson.decode(cjson.encode(records))
  for i, record in ipairs(records) do total = total + record.id + #record.name + record["key" .. i % 50] end
end
show("round trips", total, records[1234], #cjson.encode(records))
