-- lpeg: substitutions, short matches, and patterns that are built on the spot.
local lpeg = require("lpeg")
local P, R, C, Cs, Cmt = lpeg.P, lpeg.R, lpeg.C, lpeg.Cs, lpeg.Cmt

local word = R("az") ^ 1
local text = ("the <pale> moon & its 28 days "):rep(2000)
local escape = Cs((P("<") / "&lt;" + P(">") / "&gt;" + word / { moon = "Moon" } + 1) ^ 0)
local pair = C(word) * "=" * Cmt(C(R("09") ^ 1), function(_, _, digits) return #digits < 5, digits end)

local total = 0
for _ = 1, 60 do total = total + #escape:match(text) end
for i = 1, 300000 do total = total + select("#", pair:match("size=" .. i % 20000)) end
for i = 1, 30000 do total = total + ((P("key" .. i % 10) + word) * R("09") ^ 0):match("key7123") end
print(total)

--[[ output 5.1-5.4
5010000
]]
