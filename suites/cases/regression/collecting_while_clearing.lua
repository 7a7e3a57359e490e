-- A traversal goes on from a key that has been removed and collected, however few keys the table has.
for count = 1, 3 do
  for _, length in ipairs { 1, 50, 2000 } do
    local t, seen = {}, 0
    for i = 1, count do t[("x"):rep(length) .. i] = i end
    for key in pairs(t) do
      t[key], seen = nil, seen + 1
      collectgarbage()
    end
    assert(seen == count and next(t) == nil)
  end
end

-- So many computed keys have made shapes by now that these tables are dictionaries.
for i = 1, 3000 do
  local t = { ["key" .. i] = true }
  if i % 100 == 0 then
    for key in pairs(t) do
      t[key] = nil
      collectgarbage()
    end
  end
end
print "done"

--[[ output
done
]]
