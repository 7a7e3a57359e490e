-- What `require` passes, returns and reports.
package.path, package.cpath = "?.none;;sub/?.none", "?.cnone"
function package.preload.echo(...) return select("#", ...) end
function package.preload.silent() end
function package.preload.refuses() return false end
function package.preload.fails() error("broken", 0) end

print(require "echo")
print(require "echo")
print(require "silent")
print(require "refuses")
print(pcall(require, "fails"))
print(pcall(require, "fails"))
print(pcall(require, "a.b"))

--[[ output 5.1
1
1
true
false
false	broken
false	loop or previous error loading module 'fails'
false	module 'a.b' not found:
	no field package.preload['a.b']
	no file 'a/b.none'
	no file 'sub/a/b.none'
	no file 'a/b.cnone'
	no file 'a.cnone'
]]
--[[ output 5.2-5.3
2
2
true
false
false	broken
false	broken
false	module 'a.b' not found:
	no field package.preload['a.b']
	no file 'a/b.none'
	no file 'sub/a/b.none'
	no file 'a/b.cnone'
	no file 'a.cnone'
]]
--[[ output 5.4-5.5
2	:preload:
2
true	:preload:
false	:preload:
false	broken
false	broken
false	module 'a.b' not found:
	no field package.preload['a.b']
	no file 'a/b.none'
	no file ''
	no file 'sub/a/b.none'
	no file 'a/b.cnone'
	no file 'a.cnone'
]]
