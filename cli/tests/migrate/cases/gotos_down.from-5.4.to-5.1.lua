for i = 1, 6 do
  if i % 2 == 0 then goto continue end --! goto
  if i > 4 then break end
  print(i)
  ::continue:: --! goto
end
for row = 1, 3 do
  for column = 1, 3 do
    if column == 1 then goto next end --! goto
    if row * column == 6 then goto found end --! goto
    print(row, column)
    ::next:: --! goto
  end
end
print("not found")
::found:: --! goto
print("done")
