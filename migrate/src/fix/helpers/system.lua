-- Calls, coroutines, the collector, files and the operating system.
-- luacheck: read globals metafield
local M = {}

--- M.xpcall
function M.xpcall(f, handler, ...)
  local arguments = M.pack(...)
  return xpcall(function() return f(M.unpack(arguments, 1, arguments.n)) end, handler)
end

--- M.closing
-- Runs `body`, and then closes `value` as `<close>` does, whether or not there is an error.
function M.closing(value, body)
  local close = value and (metafield(value, "__close") or io.type(value) and function() pcall(io.close, value) end)
  if value and not close then error("variable got a non-closable value", 2) end
  local results = M.pack(pcall(body))
  if close then close(value, not results[1] and results[2] or nil) end
  if not results[1] then error(results[2], 0) end
  return M.unpack(results, 2, results.n)
end

--- M.range
-- The values of a numeric `for` that compares each with its limit, and so accepts a step of zero.
function M.range(start, limit, step)
  step = step or 1
  local value = start - step
  return function()
    value = value + step
    if step > 0 and value <= limit or step <= 0 and limit <= value then return value end
  end
end

--- M.assert when integers
-- `assert`, whose message may be any value.
function M.assert(...)
  local value, message = ...
  if not value and message ~= nil then error(message, 0) end
  return assert(...)
end

--- M.lua_function
function M.lua_function(f)
  return function(...) return f(...) end
end

--- M.running unless running_reports_main
function M.running()
  local thread, is_main = coroutine.running()
  if is_main then return nil end
  return thread
end

--- M.isyieldable
M.isyieldable = coroutine.isyieldable or function()
  local thread, is_main = coroutine.running()
  return thread ~= nil and not is_main
end

--- M.newproxy
-- Where there is no `newproxy`, a table has all the metamethods that a userdata was needed for.
M.newproxy = rawget(_G, "newproxy") or function(model)
  -- An object is finalised only if `__gc` is there when its metatable is set.
  return setmetatable({}, model == true and { __gc = function() end } or model and getmetatable(model) or nil)
end

--- M.gcinfo
function M.gcinfo()
  return math.floor(collectgarbage("count"))
end

--- M.collectgarbage
-- Tunes the collector where the version has the option. Elsewhere it keeps its own settings.
function M.collectgarbage(option, ...)
  local ok, result = pcall(collectgarbage, option, ...)
  if not ok then ok, result = pcall(collectgarbage, "param", option:match("^set(.*)"), ...) end
  return ok and result or 0
end

--- M.execute unless describes_exit
-- `os.execute`, which returns the status as the system gives it.
function M.execute(command)
  local ok, how, code = os.execute(command)
  if type(ok) == "number" then return ok end
  if not command then return ok and 1 or 0 end
  return how == "exit" and package.config:sub(1, 1) == "/" and code * 256 or code
end

--- M.execute when describes_exit
-- `os.execute`, which returns how the command ended.
function M.execute(command)
  local status, how, code = os.execute(command)
  if not command then return status ~= 0 and status end
  if type(status) ~= "number" then return status, how, code end
  if package.config:sub(1, 1) ~= "/" then return status == 0 or nil, "exit", status end
  if status % 128 ~= 0 then return nil, "signal", status % 128 end
  return status == 0 or nil, "exit", math.floor(status / 256)
end

--- M.close
-- `close`, which does not tell how the command of a pipe ended.
function M.close(file)
  local ok, problem, code = io.close(file or io.output())
  if ok or problem == "exit" or problem == "signal" then return true end
  return ok, problem, code
end

--- M.write
-- `file:write`, which returns the file.
function M.write(file, ...)
  local ok, problem, code = file:write(...)
  if not ok then return ok, problem, code end
  return file
end

--- M.write_output
function M.write_output(...)
  return M.write(io.output(), ...)
end

--- M.status
function M.status(code, ...)
  return code == true and 0 or code == false and 1 or code, ...
end

--- M.difftime
function M.difftime(later, earlier)
  return os.difftime(later, earlier or 0)
end

--- M.time unless integers
-- `os.time`, which cuts off fractions and leaves its table alone.
function M.time(date)
  if not date then return os.time() end
  local copy = {}
  for field in ("year month day hour min sec isdst"):gmatch("%a+") do copy[field] = M.trunc(date[field]) end
  return os.time(copy)
end

--- M.starred
function M.starred(format, ...)
  return type(format) == "string" and format:gsub("^%*?", "*") or format, ...
end

--- M.mode
-- What the C library makes of a mode for `io.open`.
function M.mode(mode)
  return mode and mode:sub(1, 1) .. (mode:match("%+") or "") .. (mode:match("b") or "")
end

--- (end)
return M
