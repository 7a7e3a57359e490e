-- The collector frees the functions of a chunk that can never run again, and the lowered code of those that have been
-- called once. What is left must still run, share its variables, name its errors and be dumped.
local load = loadstring or load
local source = [[
local count, unused = 0, { "a constant of the main function", function() return "dropped" end }
local function read() return count end
local function make_writer() return function(step) count = count + step end end
local function fail(argument) return argument.field.deeper end
local function plain(text) return text .. " and a constant" end
return read, make_writer, fail, plain
]] .. ("-- a long name\n"):rep(30)
local read, make_writer, fail, plain = load(source)()
print(read(), plain("once"))
collectgarbage()
collectgarbage()

local total = 0
for _ = 1, 5000 do total = total + read() end
local write = make_writer()
for _ = 1, 5000 do
  write(1)
  total = total + read()
end
print(total, plain("twice"), load(string.dump(plain))("dumped"))
print(select(2, pcall(fail, {})):match "attempt.*", debug.getinfo(fail, "S").source == source, (debug.getupvalue(read, 1)))

-- A function that is suspended in its first call keeps its code.
local resume = coroutine.wrap(load("return function() local a = coroutine.yield(1) return a + 1 end")())
print(resume())
collectgarbage()
print(resume(2))

--[[ output 5.1-5.2
0	once and a constant
12502500	twice and a constant	dumped and a constant
attempt to index field 'field' (a nil value)	true	count
1
3
]]

--[[ output 5.3-5.5
0	once and a constant
12502500	twice and a constant	dumped and a constant
attempt to index a nil value (field 'field')	true	count
1
3
]]
