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
