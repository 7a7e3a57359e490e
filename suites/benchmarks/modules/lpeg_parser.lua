-- lpeg: a grammar whose captures build a tree and call functions.
local lpeg = require("lpeg")
local P, R, S, V, C, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Ct

local space = S(" \n") ^ 0
local grammar = P({
  Ct(V("statement") ^ 0),
  statement = Ct(C(R("az") ^ 1) * space * "=" * space * V("sum") * ";" * space),
  sum = Ct(V("term") * (C(S("+-")) * space * V("term")) ^ 0),
  term = (R("09") ^ 1 / tonumber + C(R("az") ^ 1) + "(" * V("sum") * ")") * space,
})

local lines = {}
for i = 1, 2000 do lines[i] = ("value = (%d + other) - (rate + %d + 7);"):format(i, i % 13) end
local source = table.concat(lines, "\n")

local total = 0
for _ = 1, 100 do
  for _, statement in ipairs(grammar:match(source)) do total = total + statement[2][1][1] + #statement[2][3] end
end
print(total)

--[[ output 5.1-5.4
201100000
]]
