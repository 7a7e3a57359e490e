local function apply(f, x) return f(x) end --! number-text
print(apply(tostring, 8 / 2), apply(type, 8 / 2))
