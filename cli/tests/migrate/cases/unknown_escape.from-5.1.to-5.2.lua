-- Loud, at compile time: 5.1 drops the backslash of an unknown escape.
local path = "docs/guide/intro.txt"
print(path:match("([^\/]+)\.txt$")) --! string-escape
