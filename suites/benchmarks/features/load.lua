-- Compiles generated code: many small formulas, and records saved as Lua source.
local compile = loadstring or load

local total = 0
for i = 1, 80000 do
  local source = ("local x, y = ... if x > %d then return x - y end return (x + %d) * y"):format(i % 50, i)
  total = total + assert(compile(source))(i % 100, 3)
end

local records = {}
for i = 1, 2000 do
  records[i] = ("{ id = %d, name = %q, tags = { 'new', 'sale' }, weight = %d.5 }"):format(i, "item " .. i, i % 90)
end
local saved = "return {\n" .. table.concat(records, ",\n") .. "\n}"
local weight = 0
for _ = 1, 100 do
  for _, record in ipairs(assert(compile(saved))()) do weight = weight + record.weight end
end
print(total, string.format("%.1f", weight))

--[[ output
4802980000	8932000.0
]]
