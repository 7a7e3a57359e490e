-- `load` catches an error of its reader, but only after the message handler in force has seen it.
local function load_failing()
  return load(function() error("reader", 0) end)
end
local function handler(message) return "handled " .. message end

print(xpcall(load_failing, handler))
print(xpcall(function() return pcall(load_failing) end, handler))
print(xpcall(coroutine.wrap(load_failing), handler))
print(xpcall(function() error("not enough memory", 0) end, handler))

--[[ output 5.1-5.3
true	nil	handled reader
true	true	nil	reader
true	nil	reader
false	handled not enough memory
]]
--[[ output 5.4-5.5
true	nil	handled reader
true	true	nil	reader
true	nil	reader
false	not enough memory
]]
