-- The calls use the real globals, a scratch file and the helpers below. All are put back after each.

local kept, opened = {}, {}
local open, close, input, output, file_type = io.open, io.close, io.input, io.output, io.type
local helpers = { emit = emit }

-- Has `value` shown after the call, even if that fails.
function helpers.keep(value)
  kept[#kept + 1] = value
  return value
end

-- A stand-in for `list` that shows each access.
function helpers.proxy(list, length)
  return setmetatable({}, {
    __index = function(_, key) emit("get", key) return list[key] end,
    __newindex = function(_, key, value) emit("set", key, value) list[key] = value end,
    __len = function() emit("len") return length or #list end,
  })
end

-- Fills the scratch file, and gives its name.
function helpers.path(contents)
  local file = assert(open("scratch.lua", "wb"))
  file:write(contents)
  file:close()
  return "scratch.lua"
end

function helpers.file(contents, mode)
  opened[#opened + 1] = assert(open(helpers.path(contents), mode))
  return opened[#opened]
end

function helpers.closed()
  local file = helpers.file("")
  file:close()
  return file
end

-- What the scratch file holds once all that was written has reached it.
function helpers.written()
  for _, file in ipairs(opened) do pcall(close, file) end
  local file = assert(open("scratch.lua", "rb"))
  return file:read("*a"), file:close()
end

-- A coroutine with that status.
function helpers.thread(status)
  local thread = coroutine.create(function(a, ...)
    local b = status == "failed" and error("failure") or status == "dead" or coroutine.yield(a, ...)
    return b
  end)
  if status ~= "new" then coroutine.resume(thread, 1, 2) end
  return thread
end

-- A Lua function with parameters, upvalues and several results.
function helpers.closure()
  local first, second = 1, "two"
  return function(a, b, ...) return first, second, a, b, ... end
end

-- Shows the first turns of a generic loop.
function helpers.turns(...)
  emit(...)
  local count = 0
  for a, b, c in ... do
    emit(a, b, c)
    count = count + 1
    if count == 6 then break end
  end
end

-- A reader for `load` that gives these values in turn.
function helpers.pieces(...)
  local values, count = { ... }, 0
  return function()
    count = count + 1
    return values[count]
  end
end

local function snapshot(subject)
  local copy = {}
  for key, value in pairs(subject) do copy[key] = value end
  return function()
    for key in pairs(subject) do subject[key] = copy[key] end
  end
end

local globals = _G
for name, helper in pairs(helpers) do globals[name] = helper end
-- The default paths are the distribution's choice.
package.path, package.cpath = "./?.lua;./?/init.lua", "./?.so"
local restore_globals, restore_modules = snapshot(globals), snapshot(package.loaded)

for_each_program(function(source)
  run_in(globals, source)
  debug.sethook()
  for _, value in ipairs(kept) do emit(value) end
  for _, file in ipairs(opened) do pcall(close, file) end
  for _, file in ipairs { input(), output() } do
    if file_type(file) == "file" and file ~= io.stdin and file ~= io.stdout then pcall(close, file) end
  end
  kept, opened = {}, {}
  input(io.stdin)
  output(io.stdout)
  restore_globals()
  restore_modules()
end)
