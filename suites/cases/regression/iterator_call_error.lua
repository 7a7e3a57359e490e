-- An iterator that cannot be called is named after the register that holds its copy, up to 5.3.
local function loop()
  t = { a, b, c, d, e }
  for k in 1 do end
end
print((select(2, pcall(loop)):gsub("^.-: ", "")))

--[[ output 5.1-5.2
attempt to call global 'c' (a number value)
]]
--[[ output 5.3
attempt to call a number value (global 'c')
]]
--[[ output 5.4-5.5
attempt to call a number value (for iterator 'for iterator')
]]
