-- Calls, loops, coroutines, the collector, files and the operating system.
-- luacheck: read globals is_old has_setfenv is_lua51 metafield
local M = {}

--- M.xpcall
M.xpcall = not is_lua51 and xpcall or function(f, handler, ...)
  local arguments, count = { ... }, select("#", ...)
  return xpcall(function() return f(unpack(arguments, 1, count)) end, handler)
end

--- real_closing
local real_closing = (_VERSION or "Lua 5.x") >= "Lua 5.4" and load and load("local _ <close>, body = ... return body()")

--- M.closing
-- Runs `body`, and then closes `value` as `<close>` does, whether or not there is an error.
M.closing = real_closing or function(value, body)
  local is_file = value and not metafield(value, "__close") and io and io.type(value)
  if value and not is_file and not metafield(value, "__close") then error("variable got a non-closable value", 2) end
  local function finish(ok, ...)
    if is_file then
      pcall(io.close, value)
    elseif value and ok then
      metafield(value, "__close")(value, nil)
    elseif value then
      metafield(value, "__close")(value, ...)
    end
    if not ok then error(..., 0) end
    return ...
  end
  return finish(pcall(body))
end

--- M.range unless integers unless float_loop_starts_exactly
-- The values of a numeric `for` that compares each with its limit, and so accepts a step of zero.
function M.range(start, limit, ...)
  local step = select("#", ...) == 0 and 1 or tonumber((...))
  local value, last = tonumber(start) - step, tonumber(limit)
  return function()
    value = value + step
    if step > 0 and value <= last or step <= 0 and last <= value then return value end
  end
end

--- M.range when float_loop_starts_exactly
-- The values of a numeric `for` that compares each with its limit, and so accepts a step of zero.
function M.range(start, limit, ...)
  if type(start) == "cdata" or type(limit) == "cdata" or type((...)) == "cdata" then error("number expected", 2) end
  local step = select("#", ...) == 0 and 1 or tonumber((...))
  local first, last = tonumber(start), tonumber(limit)
  return function(_, previous)
    local value = previous and previous + step or first
    if step < 0 and last <= value or step >= 0 and value <= last then return value end
  end
end

--- M.range when integers
-- The values of a numeric `for` that compares each with its limit, and so accepts a step of zero.
function M.range(start, limit, ...)
  local step = select("#", ...) == 0 and 1 or ...
  if is_old then return coroutine.wrap(function() for value = start, limit, step do coroutine.yield(value) end end) end
  local value, last, by = tonumber(start) - tonumber(step), tonumber(limit), tonumber(step)
  if step == 0 and tonumber(start) == start and value % 1 == 0 then last = math.floor(last) end
  return function()
    value = value + by
    if by > 0 and value <= last or by <= 0 and last <= value then return value end
  end
end

--- M.assert when assert_raises_any_value
-- `assert`, whose message may be any value.
M.assert = is_old and assert or function(...)
  local value, message = ...
  if not value and select("#", ...) > 1 then error(message, 0) end
  return assert(...)
end

--- M.lua_function
-- Makes any function fit to be the body of a coroutine.
function M.lua_function(f)
  return is_lua51 and type(f) == "function" and function(...) return f(...) end or f
end

--- M.running unless running_reports_main
function M.running()
  local thread, is_main = coroutine.running()
  return not is_main and thread or nil
end

--- M.isyieldable
M.isyieldable = coroutine and coroutine.isyieldable or function()
  local thread, is_main = coroutine.running()
  return thread ~= nil and not is_main
end

--- M.newproxy
M.newproxy = has_setfenv and newproxy or function(model)
  local metatable = model == true and {} or type(model) == "userdata" and debug.getmetatable(model) or nil
  if model and not metatable then error("boolean or proxy expected", 2) end
  -- A closed file is an empty userdata, and the collector calls whatever `__gc` it has by then.
  local proxy = io.open(".") or assert(io.tmpfile())
  proxy:close()
  return debug.setmetatable(proxy, metatable)
end

--- M.gcinfo
M.gcinfo = has_setfenv and gcinfo or function() return math.floor(collectgarbage("count")) end

--- M.collectgarbage
-- Tunes the collector where the version has the option. Elsewhere it keeps its own settings.
M.collectgarbage = is_old and collectgarbage or function(option, ...)
  local parameter = type(option) == "string" and option:match("^set(.+)")
  if not parameter and option ~= "generational" and option ~= "incremental" then return collectgarbage(option, ...) end
  local ok, result = pcall(collectgarbage, option, ...)
  if not ok then ok, result = pcall(collectgarbage, "param", parameter, ...) end
  return ok and result or 0
end

--- M.execute unless describes_exit
-- `os.execute`, which returns the status as the system gives it.
function M.execute(command)
  if is_old then return os.execute(command) end
  local ok, how, code = os.execute(command)
  if type(ok) == "number" then return ok end
  if not command then return ok and 1 or 0 end
  return how == "exit" and package.config:sub(1, 1) == "/" and code * 256 or code
end

--- M.execute when describes_exit
-- `os.execute`, which returns how the command ended.
function M.execute(command)
  if is_old then return os.execute(command) end
  local status, how, code = os.execute(command)
  if not command then return status and status ~= 0 end
  if type(status) ~= "number" then return status, how, code end
  if package.config:sub(1, 1) ~= "/" then return status == 0 or nil, "exit", status end
  if status % 128 ~= 0 then return nil, "signal", status % 128 end
  return status == 0 or nil, "exit", math.floor(status / 256)
end

--- M.close unless describes_exit
-- `close`, which does not tell how the command of a pipe ended.
function M.close(...)
  local file = ...
  if select("#", ...) == 0 then file = io.output() end
  if is_old or not io.type(file) then return file:close(select(2, ...)) end
  local ok, problem, code = file:close()
  if ok or problem == "exit" or problem == "signal" then return true end
  return ok, problem, code
end

--- M.write
-- `file:write`, which returns the file.
function M.write(file, ...)
  if is_old or not io.type(file) then return file:write(...) end
  local ok, problem, code = file:write(...)
  if not ok then return ok, problem, code end
  return file
end

--- M.write_output
-- `io.write`, which returns the file.
function M.write_output(...)
  if is_old then return io.write(...) end
  return M.write(io.output(), ...)
end

--- M.status
-- Turns a boolean into a status for `os.exit`.
function M.status(code, ...)
  return code == true and 0 or code == false and 1 or code, ...
end

--- M.difftime
function M.difftime(later, earlier)
  return os.difftime(later, earlier == nil and 0 or earlier)
end

--- M.time unless integers
-- `os.time`, which cuts off fractions and leaves its table alone.
function M.time(...)
  local date, copy = ..., {}
  if is_old or type(date) ~= "table" then return os.time(...) end
  for key in ("year month day hour min sec"):gmatch("%a+") do copy[key] = M.trunc(tonumber(date[key])) end
  copy.isdst = date.isdst
  return os.time(copy)
end

--- M.starred
-- Puts a `*` before a format for `read`.
function M.starred(...)
  if is_old or type((...)) ~= "string" then return ... end
  return string.gsub(..., "^%*?", "*"), select(2, ...)
end

--- M.mode
-- What the C library makes of a mode for `io.open`.
function M.mode(mode)
  if is_old or type(mode) ~= "string" then return mode end
  return mode:sub(1, 1) .. (mode:match("%+") or "") .. (mode:match("b") or "")
end

--- (end)
return M
