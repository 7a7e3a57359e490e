-- `/` always gives a float, which shows only where there are integers too.
print(6 / 2, 7 / 2, 1 / 0)

--[[ output 5.1-5.2
3	3.5	inf
]]
--[[ output 5.3-5.5
3.0	3.5	inf
]]
