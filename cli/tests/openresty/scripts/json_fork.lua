local check = require "check"
local is, json = check.is, require("cjson").new()

is('{"a":[]} []', json.encode { a = json.empty_array }, json.encode(setmetatable({}, json.empty_array_mt)))
is("[1]", json.encode(setmetatable({ 1, other = 2 }, json.array_mt)))
is("[1,2]", json.encode(setmetatable({}, { __len = function() return 2 end, __index = function(_, k) return k end })))
json.decode_array_with_array_mt(true)
is("[[],{}]", json.encode(json.decode "[[],{}]"))
json.encode_empty_table_as_object(false)
json.encode_escape_forward_slash(false)
json.encode_skip_unsupported_value_types(true)
is('[[],"/"]', json.encode { {}, print, "/" })
json.encode_indent " "
is('{\n "a": [\n  1\n ]\n}', json.encode { a = { 1 } })
json.decode_allow_comment(true)
is("{1=1}", json.decode "[ /* one */ 1 ] // end")

-- No setting lets nesting overflow the native stack.
json.decode_max_depth(1e9)
check.raises("too many nested", json.decode, ("["):rep(1e6))
