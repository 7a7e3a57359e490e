local support, probe = require "support", require "probe.files"
local show, try, version = support.show, support.try, support.version

io.write("Lua, ")
probe.write_to(io.stdout, "C, ")
print("Lua")

for _, open in ipairs { io.tmpfile, probe.open_own } do
  local file = open()
  file:write("one\n")
  show("written", probe.write_to(file, "two\n"))
  show("file", io.type(file), tostring(file), file:seek("set"), file:read("*l"), file:lines()())
  show("close", file:close())
  show("closed", io.type(file), tostring(file), probe.write_to(file, "late"))
  try("use", file.read, file)
  try("close again", file.close, file)
end

local own = probe.open_own()
io.output(own)
io.write("by default")
show("default output", own:seek("cur"), io.close())
io.output(io.stdout)

print("collected")
coroutine.wrap(function() probe.open_own() end)()
collectgarbage()
collectgarbage()

local file = io.tmpfile()
show("closed by C", probe.close_theirs(file))
show("then", io.type(file))
try("not a file", io.close, (require("probe.objects").userdata(16)))

if version >= 5.2 then
  show("pipe", probe.close_theirs(io.popen("exit 3")))
  show("standard", probe.close_theirs(io.stdout))
  show("taken over", probe.take_over(io.tmpfile()):close())
  for _, case in ipairs { { true, 2 }, { false, 2 }, { false, 13, "name" }, { false, 0, "name" } } do
    show("file result", probe.file_result(support.unpack(case)))
  end
  for _, case in ipairs { { 0, 0 }, { 0, 2 }, { 256, 0 }, { 9, 0 }, { -1, 12 }, { 256, 12 } } do
    show("exec result", probe.exec_result(case[1], case[2]))
  end
end
if version >= 5.4 then support.load("local file <close> = ... print('in scope')")(probe.open_own()) end

_G.left_open = probe.open_own()
print("end")
