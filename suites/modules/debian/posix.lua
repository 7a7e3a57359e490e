local support, posix = require "support", require "posix"
local show, try = support.show, support.try

show("paths", posix.basename("/a/b.c"), posix.dirname("/a/b.c"), posix.fnmatch("*.c", "b.c"))
show("environment", posix.setenv("PHASE", "full"), os.getenv("PHASE"), posix.getenv().PHASE)
show("time", posix.strftime("%Y-%m-%d", posix.gmtime(86400 * 365)), posix.gmtime(0))
show("failure", posix.stat("absent"))
try("bad argument", posix.stat, {})
try("too many", posix.basename, "a", "b")

local descriptor = posix.open("made", posix.O_CREAT + posix.O_RDWR, "rw-------")
show("file", posix.write(descriptor, "one\ntwo\n"), posix.lseek(descriptor, 0, posix.SEEK_SET), posix.stat("made").size)
local file = require("posix.stdio").fdopen(descriptor, "r")
show("as a Lua file", io.type(file), file:read("*l"), posix.fileno(file) == descriptor, posix.fileno(io.stderr))
-- On 5.1 the module leaves it to the script to say how the file closes.
if support.version == 5.1 then debug.setfenv(file, debug.getfenv(io.tmpfile())) end
show("close", file:close(), io.type(file))
show("listing", posix.glob("ma*"), posix.unlink("made"))

-- Hot enough to be compiled, in the parent and again in the child.
local function sum(count)
  local total = 0
  for i = 1, count do total = total + i % 7 end
  return total
end
sum(300000)
io.stdout:flush()
local from_child, to_parent = posix.pipe()
local child = posix.fork()
if child == 0 then
  local total = 0
  for i = 1, 3000 do total = total + sum(i % 100) end
  posix.write(to_parent, tostring(total))
  posix._exit(3)
end
show("child", posix.read(from_child, 100), select(2, posix.wait(child)))

local caught = {}
posix.signal(posix.SIGUSR1, function(number) caught[#caught + 1] = number end)
posix.raise(posix.SIGUSR1)
sum(10)
show("signal", caught)

-- This one arrives in the middle of a loop.
io.stdout:flush()
child = posix.fork()
if child == 0 then
  posix.nanosleep(0, 50000000)
  posix.kill(posix.getpid("ppid"), posix.SIGUSR1)
  posix._exit(0)
end
while #caught < 2 do sum(100) end
show("while running", caught, select(2, posix.wait(child)))
