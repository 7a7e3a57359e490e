-- A flaw in a pattern shows only when a match reaches it, and shortcuts in the matcher lose no match.
local function show(ok, ...)
  local results = { ... }
  for i = 1, select("#", ...) do
    results[i] = tostring(results[i]):gsub("to '[^']*' %(", "("):gsub("[%c\128-\255]", function(c) return "\\" .. c:byte() end)
  end
  print((ok and "" or "error: ") .. table.concat(results, " "))
end
local function try(f, ...) show(pcall(f, ...)) end

try(string.find, "b", "a[")
try(string.find, "a", "a[")
try(string.find, "a", "%b")
try(string.find, "aa", "(a%1)")
try(string.find, "a", "", 10)
try(string.match, "a\0b", "a\0.")
try(string.match, "aab=ab", "(%a+)=%1")
try(string.match, "]", "[a-%%]")
try(string.match, "x,yz", "([^,]+)", 2)
try(string.find, ("a"):rep(300), ("a?"):rep(199))
try(string.find, ("a"):rep(300), ("a?"):rep(200))
try(string.gsub, "ab c", "%w*", "<%0>")
try(string.gsub, "abc", "()b", "%1")
try(string.gsub, "abc", "b", "%2")
try(string.gsub, "abc", "b", "%")
try(string.gsub, "abc", ".", "x", -1)
try(string.gmatch("a^b", "^b"))

--[[ output 5.1
nil
error: malformed pattern (missing ']')
error: unbalanced pattern
error: invalid capture index
2 1
a
ab
]
yz
1 199
1 200
<ab><> <c><> 4
a2c 1
error: invalid capture index
a\0c 1
abc 0
^b
]]
--[[ output 5.2
nil
error: malformed pattern (missing ']')
error: malformed pattern (missing arguments to '%b')
error: invalid capture index %1
nil
a\0b
ab
]
yz
1 199
error: pattern too complex
<ab><> <c><> 4
a2c 1
error: invalid capture index
error: invalid use of '%' in replacement string
xxx 3
^b
]]
--[[ output 5.3-5.5
nil
error: malformed pattern (missing ']')
error: malformed pattern (missing arguments to '%b')
error: invalid capture index %1
nil
a\0b
ab
]
yz
1 199
error: pattern too complex
<ab> <c> 2
a2c 1
error: invalid capture index %2
error: invalid use of '%' in replacement string
abc 0
^b
]]
