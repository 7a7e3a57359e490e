-- 5.1 may put an equal string that it already has in the place of a new one, however that is made.
local kept = { ("a"):rep(100), ("B"):rep(100) }
collectgarbage()
local set = {}
for _, text in ipairs { ("a"):rep(100), ("A"):rep(100):lower(), ("a"):rep(99) .. "a", table.concat { ("a"):rep(50), ("a"):rep(50) },
  ("b"):rep(100):upper(), ("c"):rep(100), ("%s"):format(("c"):rep(100)) } do
  set[text] = (set[text] or 0) + 1
end
print(set[kept[1]], set[kept[2]], set[("c"):rep(100)], kept[1]:match "^a+$" ~= nil, kept[2]:match "^B+$" ~= nil)

--[[ output
4	1	2	true	true
]]
