-- With two bad arguments, the releases differ in which they blame.
print(pcall(function() local _ = os.difftime(true, {}) end))

--[[ output 5.1-5.2
false	difftime_arguments.lua:2: bad argument #2 to 'difftime' (number expected, got table)
]]
--[[ output 5.3-5.5
false	difftime_arguments.lua:2: bad argument #1 to 'difftime' (number expected, got boolean)
]]
