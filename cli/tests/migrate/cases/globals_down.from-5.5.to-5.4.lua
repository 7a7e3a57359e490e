global <const> print, select --! global-declaration
global total, count <const> = 0, 2 --! global-declaration
global function add(...amounts) --! global-declaration vararg-table
  for i = 1, amounts.n do total = total + amounts[i] end
end
local <const> a, b = 0.1, 0.2 --! attribute
add(a, b)
print(total, count) --! number-text
