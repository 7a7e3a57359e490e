-- The cases for calls, loops, coroutines, the collector, files and the operating system.
local case, random, values, is = ...
local SAME = "function(...) return ... end"
local SINCE_52, MODERN = "5.2 5.3 5.4 5.5", "5.2 5.3 5.4 5.5 luajit"
local script = arg[0]

local function anything()
  return random.pick(nil, false, true, "text", { "table" })
end

local function anythings()
  return random.several(0, 3, anything)
end

-- Returns its arguments, or raises the first.
local function body(fails, ...)
  values.log("body", ...)
  if fails then error(... or false, 0) end
  return ...
end

case { "xpcall", real = "xpcall", olds = MODERN, inputs = function() return random.chance(3), "first", anythings() end,
  use = function(f, ...) return f(body, function(problem) return { problem } end, ...) end }

case { "closing", real = "function(value, body) local _ <close> = value return body() end", olds = "5.4 5.5",
  needs = "load", wild = false,
  inputs = function() return random.word("object object raising plain file false"), random.chance(3), anythings() end,
  use = function(f, kind, ...)
    local arguments, metatable = values.pack(...), {}
    if kind ~= "plain" then
      function metatable.__close(_, problem)
        values.log("close", problem)
        if kind == "raising" then error("in close", 0) end
      end
    end
    local value = kind == "file" and io.tmpfile() or kind ~= "false" and setmetatable({}, metatable)
    local results = values.pack(pcall(f, value, function() return body(values.unpack(arguments, 1, arguments.n)) end))
    return kind == "plain" and results[1] or kind ~= "plain" and results, io.type(value)
  end }

local LOOP = [[function(start, limit, ...)
  local step = select("#", ...) == 0 and 1 or ...
  return coroutine.wrap(function() for value = start, limit, step do coroutine.yield(value) end end)
end]]

local function bounds()
  local function bound() return random.pick(random.between(-3, 3), random.between(-3, 3), 0.1, 1e-20, 2.7, "2", nil) end
  return bound(), bound(), random.several(0, 1, function() return random.pick(0, 0, 1, -1, 0.1, -0.7, "1", nil) end)
end

local function first_values(f, ...)
  local seen = {}
  for value in f(...) do
    seen[#seen + 1] = value
    if #seen == 5 then break end
  end
  return seen
end

-- With a step of -0, what LuaJIT does depends on whether it has compiled the loop.
case { "range", real = LOOP, olds = "5.1 5.2 5.3 luajit", zero = "unsigned", wild = not is("luajit"),
  inputs = bounds, use = first_values }

case { "assert", real = "assert", olds = "5.3 5.4 5.5 luajit",
  inputs = function() return random.several(0, 2, anything) end,
  use = function(f, ...)
    local results = values.pack(pcall(f, ...))
    -- Lua 5.5 raises no nil, and a default message is wording.
    return (results[1] or select(2, ...) ~= nil) and results
  end }

case { "lua_function", real = SAME, olds = MODERN, wild = false, inputs = anythings,
  use = function(f, ...) return coroutine.wrap(f(select))("#", ...) end }

local function in_and_out(f)
  return type(f()), select("#", f()), coroutine.wrap(function() return f() end)()
end

case { "running", real = "coroutine.running", olds = "5.1 luajit", calls = 1, use = in_and_out }
-- On 5.1 and 5.2 nothing tells whether a call in between forbids a yield.
case { "isyieldable", real = "coroutine.isyieldable", olds = "5.3 5.4 5.5 luajit", calls = 1,
  use = function(f) return in_and_out(f) end }

case { "newproxy", real = "newproxy", olds = "5.1 luajit", calls = 20,
  inputs = function() return random.pick(nil, false, true, true, 1, {}) end,
  use = function(f, model)
    local proxy = f(model)
    local metatable = getmetatable(proxy)
    if not metatable then return type(proxy), (pcall(f, proxy)) end
    local was_empty = next(metatable) == nil
    metatable.__len = function() return 3 end
    return type(proxy), was_empty, #proxy, getmetatable(f(proxy)) == metatable, (pcall(function() proxy.key = 1 end))
  end }
case { "newproxy", real = "newproxy", olds = "5.1 luajit", calls = 1, use = function(f)
  local count = 0
  coroutine.wrap(function()
    local first = f(true)
    f(first)
    getmetatable(first).__gc = function() count = count + 1 end
  end)()
  collectgarbage()
  collectgarbage()
  return count
end }

case { "gcinfo", real = "gcinfo", olds = "5.1 luajit", calls = 1,
  use = function(f) return f() % 1 == 0 and math.abs(f() - collectgarbage("count")) < 2 end }

-- The settings that it returns are each collector's own.
case { "collectgarbage", real = "collectgarbage", olds = "5.1 5.2 5.3 5.4 luajit", calls = 10, wild = false,
  inputs = function() return random.word("setpause setstepmul count restart nothing"), 200 end,
  use = function(f, ...) return type((f(...))) end }
case { "collectgarbage", real = "collectgarbage", olds = "5.2 5.4 5.5", calls = 1, wild = false,
  use = function(f) return pcall(f, "generational") and pcall(f, "incremental") and true end }

case { "execute", real = "os.execute", calls = 10, wild = false,
  inputs = function() return random.pick(nil, "exit 0", "exit 1", "exit 128", "exit 255", "kill -9 $$") end }

case { "close", real = "function(file, ...) return (file or io.output()):close(...) end", olds = "5.1 luajit",
  calls = 12, wild = false, inputs = function() return random.word("pipe failing file closed object none") end,
  use = function(f, kind)
    if kind == "none" then return (f()) end
    if kind == "object" then return f({ close = function(_, ...) return nil, "exit", ... end }, 1) end
    local file = kind == "pipe" and io.popen("exit 0") or kind == "failing" and io.popen("exit 3") or io.tmpfile()
    if kind == "closed" then file:close() end
    return f(file)
  end }

local function writing(write)
  return function(f, is_writable, ...)
    local file = is_writable and io.tmpfile() or io.open(script)
    local ok, result, _, code = pcall(write, f, file, ...)
    io.output(io.stdout)
    file:seek("set")
    local text = is_writable and file:read("*a")
    file:close()
    return ok and { result == file, code, text }
  end
end

local function writes()
  local is_writable = not random.chance(4)
  return is_writable, "text", is_writable and random.pick("more", 12, {}) or "more"
end

case { "write", real = "io.stdout.write", olds = SINCE_52, calls = 20, inputs = writes,
  use = writing(function(f, ...) return f(...) end) }
case { "write_output", real = "io.write", olds = SINCE_52, calls = 20, inputs = writes,
  use = writing(function(f, file, ...)
    io.output(file)
    return f(...)
  end) }

case { "status", real = "function(code, ...) return ({ [true] = 0, [false] = 1 })[code] or code, ... end",
  inputs = function() return random.pick(true, false, nil, 3), anythings() end }

case { "difftime", real = "os.difftime", olds = "5.1 5.2 luajit",
  inputs = function() return random.unsigned(31), random.pick(random.unsigned(31), nil, false) end }

case { "time", real = "os.time", olds = "5.1 5.2 luajit", wild = false, inputs = function()
  local function field(low, high) return random.between(low * 4, high * 4) / 4 end
  return { year = field(1980, 2030), month = field(-3, 15), day = random.chance(20) and "x" or field(-3, 40),
    hour = random.pick(field(-3, 30), nil, "x"), min = random.pick(field(0, 99), "7"), isdst = random.pick(nil, false) }
end, use = function(f, date) return f(date), date end }

case { "starred", real = SAME, olds = "5.3 5.4 5.5 luajit", calls = 300, wild = "small",
  inputs = function() return values.unpack({ random.pick("n", "l", "a", "*l", "all", "x", 2, nil) }) end,
  use = function(f, ...)
    local file = io.tmpfile()
    file:write("12 first\nsecond")
    file:seek("set")
    local ok, result = pcall(file.read, file, f(...))
    file:close()
    return ok and result
  end }

case { "mode", real = SAME, olds = "5.1 luajit", calls = 100, wild = false,
  inputs = function() return random.word("r w a") .. random.joined(2, { "t", "b", "+", "w" }) end,
  use = function(f, mode)
    local path = os.tmpname()
    local file = assert(io.open(path, f(mode)))
    local wrote = file:write("text") and file:flush() and file:seek("set")
    local text = file:read(4)
    file:close()
    os.remove(path)
    return not not wrote, text
  end }
