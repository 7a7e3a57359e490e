-- The C types of ljsyscall: addresses, times, sets of signals and of descriptors, flags, and the status of a file.
local support = require("support")
support.search(support.unpacked("debian/lua-ljsyscall") .. "/usr/share/lua/5.1")
local S = require("syscall")
local t, c = S.t, S.c

local status = assert(S.stat("/"))

local function exercise(i)
  local address = t.sockaddr_in(1024 + i, "10.0." .. i % 256 .. ".7")
  local timeout = t.timespec(i / 8)
  local signals = t.sigset("int, term")
  signals = signals:add(i % 2 == 0 and "hup" or "usr1")
  local polls = t.pollfds { { fd = S.stdin, events = "in, out" }, { fd = S.stdout, events = "out" } }
  -- Given both fields at once, LuaJIT's traces confuse them in some runs.
  local event = t.epoll_event { events = "in, et" }
  event.fd = i
  local total = address.port + timeout.time * 8 + polls.pfd[1].events + event.fd + c.O["rdwr, creat"]
  local states = (signals.hup and "h" or "-") .. (status.isdir and "d" or "-")
  return tostring(address.addr) .. " " .. total .. " " .. states
end

support.report_rounds(100, function()
  local lines = {}
  for i = 1, 500 do lines[i] = exercise(i) end
  return table.concat(lines, "\n")
end)
