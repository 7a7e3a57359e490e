-- What the drivers of `programs` and `ffi` share.
local support = {}

-- The folder of a package such as "debian/vis". `suites/programs/unpack` and the benchmark command learn what a driver
-- needs from its calls of this function, so the argument must be a literal.
function support.unpacked(name)
  return assert(os.getenv("LUA_PACKAGES"), "LUA_PACKAGES must name the folder of the packages") .. "/" .. name
end

-- Has `require` look in `folder` first.
function support.search(folder)
  package.path = folder .. "/?.lua;" .. folder .. "/?/init.lua;" .. package.path
end

function support.read(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

-- The sorted paths of the files in `folder` whose names match `pattern`.
function support.files(folder, pattern)
  local paths = {}
  for name in require("lfs").dir(folder) do
    if name:find(pattern) then paths[#paths + 1] = folder .. "/" .. name end
  end
  table.sort(paths)
  return paths
end

-- A function that gives numbers from 1 to its argument, in the same sequence on every interpreter.
function support.random(seed)
  return function(limit)
    seed = seed * 16807 % 2147483647
    return seed % limit + 1
  end
end

-- Runs the script at `path` as a command, and gives its standard output to `conclude`, whose results it returns.
-- A command that calls `os.exit` ends the process once `conclude` has returned.
-- luacheck: push ignore 121 122
function support.run_command(path, arguments, conclude)
  local real = { arg = arg, print = print, stdout = io.stdout, exit = os.exit }
  local output = assert(io.tmpfile())
  local function finish()
    arg, print, os.exit = real.arg, real.print, real.exit
    io.stdout = io.output(real.stdout)
    output:seek("set")
    return conclude(output:read("*a"))
  end
  arguments[0] = path
  arg = arguments
  io.stdout = io.output(output)
  function print(...)
    for i = 1, select("#", ...) do output:write(i > 1 and "\t" or "", tostring((select(i, ...)))) end
    output:write("\n")
  end
  function os.exit()
    finish()
    real.exit(0)
  end
  assert(loadfile(path))((table.unpack or unpack)(arguments))
  return finish()
end
-- luacheck: pop

-- Prints the length and a checksum of `text`.
function support.report(text)
  assert(#text > 0, "the program gave no output")
  local sum = 0
  for i = 1, #text, 2 do
    local first, second = text:byte(i, i + 1)
    sum = (sum * 65599 + first * 256 + (second or 0)) % 2147483647
  end
  print(#text, sum)
end

-- Calls `work` so many times, and reports the text that it gives each time. The checksum is taken once, so that it
-- stays a small part of the run.
function support.report_rounds(rounds, work)
  local text = work()
  for _ = 2, rounds do assert(work() == text, "two rounds differ") end
  support.report(text)
end

return support
