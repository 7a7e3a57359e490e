-- Each version reads signs, prefixes and long numerals in its own way.
for _, text in ipairs { "ff", " +Ff\v", "-ff", "0xff", "0x", "f f", "", "-", "1\0", "fffffffffffffffff" } do
  print(tonumber(text, 16))
end
print(tonumber("1.5", 10), (pcall(tonumber, 10, 16)), (pcall(tonumber, "1", 37)))

--[[ output 5.1
255
255
1.844674407371e+19
255
nil
nil
nil
nil
1
1.844674407371e+19
1.5	true	false
]]
--[[ output 5.2
255
255
-255
nil
nil
nil
nil
nil
nil
2.9514790517935e+20
nil	true	false
]]
--[[ output 5.3-5.5
255
255
-255
nil
nil
nil
nil
nil
nil
-1
nil	false	false
]]
