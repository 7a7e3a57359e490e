-- The source of `first_release.luac`. It has the syntax of the 5.2 mode, but none of its library.
local turns = 0;;
while true do
  turns = turns + 1
  if turns < 4 then goto continue end
  break
  ;
  ::continue::
end
local n = turns
local list = { n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n, n }
print
(turns, 1LL + 2, #list, table.concat({ 1, (function(...) return ... end)(2, 3) }, ","), #{ 1, 2, 3, 4, 5, x = n })
