-- Loud: loadstring is gone.
local function formula(text) return assert(loadstring("local x = ... return " .. text)) end --! removed-name
print(formula("x * x + 1")(6))
