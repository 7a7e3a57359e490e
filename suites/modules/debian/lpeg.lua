local support, lpeg, re = require "support", require "lpeg", require "re"
local show, try = support.show, support.try
local P, R, S, V, C, Cc, Cg, Cs, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cs, lpeg.Ct

local function apply(left, operator, right)
  return operator == "+" and left + right or operator == "-" and left - right or left * right
end
local calculator = P {
  "sum",
  sum = lpeg.Cf(V "product" * Cg(C(S "+-") * V "product") ^ 0, apply),
  product = lpeg.Cf(V "factor" * Cg(C "*" * V "factor") ^ 0, apply),
  factor = R "09" ^ 1 / tonumber + "(" * V "sum" * ")",
} * -1
for _, text in ipairs { "1+2*3", "(1+2)*(3-10)", "1+", ("1+"):rep(5000) .. "1" } do show("sum", calculator:match(text)) end
try("too deep", calculator.match, calculator, ("("):rep(1000) .. "1" .. (")"):rep(1000))

local word = R "az" ^ 1
show("captures", (Ct(Cg(word, "first") * (" " * C(word)) ^ 0) * lpeg.Cp() * Cc(nil, 1) * lpeg.Carg(1)):match("a b c", 1, {}))
show("substitution", Cs((word / string.upper + R "09" / { ["1"] = "one" } + P "-" / "%0%0" + 1) ^ 0):match(("ab 1-2"):rep(3000)))
local long_string = "[" * Cg(P "=" ^ 0, "level") * "["
  * C((1 - lpeg.Cmt("]" * C(P "=" ^ 0) * "]" * lpeg.Cb "level", function(_, _, a, b) return a == b end)) ^ 0)
show("at match time", long_string:match("[==[a]]b]=]c]==]"))
show("many captures", select("#", (C(1) ^ 0):match(("x"):rep(5000))))

try("error in a capture", lpeg.match, word / function(text) error({ text }) end, "abc")
support.drive("yield in a capture", lpeg.match, word / coroutine.yield, "abc")
try("left recursion", P, { "a", a = V "a" * "x" })
try("empty loop", function() return P "" ^ 0 end)
try("not a pattern", function() return word * io.stdout end)

for i = 1, 300 do assert((P("k" .. i) * Cc(i) + word):match("k" .. i) == i) end
show("re", re.match("key = 12", "{| {:name: %a+ :} %s* '=' %s* {%d+} |}"), re.gsub("moon", "[o]", "0"), re.find("abc", "'c'"))
show("types", lpeg.type(word), lpeg.type(1), lpeg.locale().digit:match("7"))
