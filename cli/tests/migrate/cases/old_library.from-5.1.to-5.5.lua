local getn = table.getn --! removed-name
local list = { 4, 9, [10] = 1 }
print(table.getn({ 1, 2 }) + 1, getn({}), table.maxn(list)) --! removed-name
table.foreachi({ "a", "b" }, print) --! removed-name
for word in string.gfind("one two", "%a+") do print(word) end --! removed-name
for word in ("three four"):gfind("%a*") do print(word) end --! removed-name empty-match
print(math.mod(7, 3), math.log10(1000), math.atan2(1, 1) * 4 > 3) --! removed-name number-text
print(-math.pow(1 + 1, math.pow(2, 3)) ^ 2, math.pow(math.pow(2, 3), 2)) --! removed-name number-text
print(("%.10f"):format(math.sinh(0.001) + math.cosh(2) + math.tanh(0.5))) --! removed-name
package.loaders[#package.loaders + 1] = function() return "" end --! removed-name
print(type(gcinfo())) --! removed-name
