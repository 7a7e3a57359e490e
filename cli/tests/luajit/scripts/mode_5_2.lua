local object = setmetatable({}, {
  __len = function() return 7 end,
  __pairs = function() return ipairs({ "a" }) end,
  __lt = function(a) return a == 1 end,
})
for key, value in pairs(object) do print(key, value) end
while true do break; print("never") end
;;
print(#object, rawlen(object), 1 < object, table.pack(nil, nil).n, table.unpack({ 1, 2 }))
print(io.stdout:write("") == io.stdout, package.searchers == package.loaders, os.execute("exit 3"))
print(loadstring("local goto = 1", "=s"))
print(table.unpack == unpack, (function() return module("made")._NAME end)(), ("a"):find("", 9))
print(select("#", coroutine.running()), debug.setmetatable(object, getmetatable(object)) == object)
print(io.popen("exit 3"):close())

local short = setmetatable({ "a", "b", "c" }, { __len = function(a, b) return a == b and 2 end })
print(table.getn(short), table.concat(short), select("#", unpack(short)), table.remove(short))
table.foreachi(short, print)
