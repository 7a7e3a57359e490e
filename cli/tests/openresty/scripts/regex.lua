local check = require "check"
local is, re = check.is, ngx.re

is("{0=12 1=false 2=12}", re.match("a12", [[(x)?(\d+)]], "jo"))
is("{0=b 1=b 2=false name=b}", re.match("ab", "(?<name>b)(c)?"))
is("{0=b 1=false 2=b n={1=b}}", re.match("b", "(?<n>a)|(?<n>b)", "D"))
is("{0=A\nb}", re.match("x\nA\nb", "^a . b", "imsx"))
is("nil", re.match("ab", "b", "a"))
is("{0=abc}", re.match("abc", "a|abc", "d"))
is("{0=é} {0=\195}", re.match("é", ".", "u"), (re.match("é", ".")))
is("{0=\255\0}", re.match("a\255\0", "\255."))
is("true", select(2, re.match("\255", ".", "u")):find "failed" ~= nil)
is("true", select(2, re.match("a", "(")):find "missing" ~= nil)
check.raises('unknown flag "Z"', re.match, "a", "a", "Z")

local place = { pos = 3 }
is("{0=34}", re.match("1 34 5", [[\d+]], "", place))
is("5", place.pos)
is("2 3", re.find("a12", [[\d+]]))
is("3 3", re.find("a12", [[(\d)(\d)]], "", nil, 2))
is("nil", re.find("abc", "x"))

local found = {}
for match in re.gmatch("a,,bc", "[a-z]*") do
  found[#found + 1] = match[0]
end
is("a|||bc|", table.concat(found, "|"))

is("[b]a$ ab 1", re.sub("ab ab", "(a)(b)", "[$2]${1}$$"))
is("<a><b> 2", re.gsub("ab", ".", "<$0>"))
is("-a-b- 3", re.gsub("ab", "", "-"))
is("2 4 2", re.gsub("1 2", [[\d]], function(match) return match[0] * 2 end))
is("aAbB 2", re.gsub("ab", ".", function(match) return match[0] .. re.gsub(match[0], ".", match[0]:upper()) end))
is("abc 0", re.gsub("abc", "x", "y"))
is("nil nil failed to compile the replacement template", re.sub("a", "a", "$x"))

local split = require("ngx.re").split
is("{1=a 2='' 3=b}", split("a,,b,,", ","))
is("{1='' 2=a}", split(",a", ","))
is("{1=a 2=, 3=b}", split("a,b", "(,)"))
is("{1=a 2=b,c}", split("a,b,c", ",", nil, nil, 2))
is("{1=a 2=b 3=c}", split("abc", ""))
is("{}", split("", ","))
