-- Count and line hooks see exactly the instructions that the release fetches.
local sources = {
  "local i = 0\nrepeat\ni = i + 1\nuntil i > 2",
  "for _ in next, {1, 2} do\nlocal x\nend",
  "local t = setmetatable({}, {__add = rawequal})\nreturn t + 1",
  "return type(\n1)",
}

for _, source in ipairs(sources) do
  local traces = {}
  for _, setting in ipairs { { "", 1 }, { "", 3 }, { "l", 2 } } do
    local events = {}
    local thread = coroutine.create((loadstring or load)(source))
    debug.sethook(thread, function(_, line) events[#events + 1] = line or "." end, setting[1], setting[2])
    assert(coroutine.resume(thread))
    traces[#traces + 1] = table.concat(events)
  end
  print(table.concat(traces, " "))
end

debug.sethook(function() end, "c", 1000)
local thread = coroutine.create(function() end)
debug.sethook()
print(debug.gethook(thread))

--[[ output 5.1
........ ...... 1343434
............. ........... 1....2.1.2.1.3
........ ...... 1...2.
.... .. 1212
nil	c	1000
]]
--[[ output 5.2-5.3
........ ... 1.3.4.3.4.3.4.4
............. ...... 1.1.1.1.1.1.1.1.2.1.2.1.3
........ ... 1.1.1.1.1.1.2.2
.... . 1.2.1.2
nil	c	1000
]]
--[[ output 5.4-5.5
........ ...... 1343434
............. ........... 1.1.1.1.1.1.2.1.2.1.3.3
......... ....... 1.1.1.1.1.2.2.2
... . 121
nil	c	1000
]]
