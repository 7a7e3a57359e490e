local check = require "check"
local is, raises = check.is, check.raises
local json, safe = require("cjson").new(), require "cjson.safe"

is('{} [1,null,"a"]', json.encode {}, json.encode { 1, nil, "a" })
is('{"a":[true,false]}', json.encode { a = { true, false } })
is([["\/\"\\\n\u0001\u007fé"]], json.encode '/"\\\n\1\127é')
is("[0.1,-0,1e+15,3.1415926535898,4294967296,-7]", json.encode { 0.1, -1 / math.huge, 1e15, math.pi, 2 ^ 32, -7 })
is('{"1.5":1} null', json.encode { [1.5] = 1 }, json.encode(nil))
raises("Cannot serialise table: excessively sparse array", json.encode, { [100] = 1 })
raises("Cannot serialise function: type not supported", json.encode, { print })
raises("Cannot serialise boolean: table key must be a number or string", json.encode, { [true] = 1 })
raises("Cannot serialise number: must not be NaN or Inf", json.encode, 1 / 0)
local cycle = {}
cycle[1] = cycle
raises("Cannot serialise, excessive nesting (1001)", json.encode, cycle)

is("{a={1=1 2=-2500} b={}}", json.decode ' {"a" : [1, -2.5e3], "b": {}} ')
is("true", json.decode("[null]")[1] == json.null)
is("é\240\159\152\128\t/", json.decode [["\u00e9\ud83d\ude00\t\/"]])
is("{1=16 2=inf 3=1 4=7}", json.decode "[0x10, Infinity, +1, 007]")
for text, problem in pairs {
  [""] = "Expected value but found T_END at character 1",
  ["[1,]"] = "Expected value but found T_ARR_END at character 4",
  ['{"a" true}'] = "Expected colon but found T_BOOLEAN at character 6",
  ["{a}"] = "Expected object key string but found invalid token at character 2",
  ['["a" "b"]'] = "Expected comma or array end but found T_STRING at character 6",
  ["{} {}"] = "Expected the end but found T_OBJ_BEGIN at character 4",
  ['"abc'] = "Expected value but found unexpected end of string at character 5",
  ['"\\q"'] = "Expected value but found invalid escape code at character 2",
  ['"\\ud83d"'] = "Expected value but found invalid unicode escape code at character 2",
  ["-"] = "Expected value but found invalid number at character 1",
  [("["):rep(1001)] = "Found too many nested data structures (1001) at character 1001",
} do
  is("nil " .. problem, safe.decode(text))
end

is("true 2 10", json.encode_sparse_array(true))
is('{"100":1}', json.encode { [100] = 1 })
is("3 3.14 1e+03", json.encode_number_precision(3), json.encode(math.pi), json.encode(1000))
is("null null", json.encode_invalid_numbers "null", json.encode(0 / 0))
json.decode_invalid_numbers(false)
raises("invalid number", json.decode, "0x10")
is("14", safe.encode_number_precision())
