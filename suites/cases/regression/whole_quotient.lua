print(6 / 2)

--[[ output 5.1-5.2
3
]]
--[[ output 5.3-5.5
3.0
]]
