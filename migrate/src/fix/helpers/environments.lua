-- Environments, modules, and loading code.
-- luacheck: read globals is_old has_setfenv is_lua51
local M = {}

--- function_at
-- The function that the caller was given, itself or as a level of the stack.
local function function_at(f)
  if type(f) == "function" then return f end
  local info = tonumber(f) and tonumber(f) >= 1 and debug.getinfo(math.floor(f) + 2, "f")
  return info and info.func or error("invalid function or level", 3)
end

--- env_upvalue
-- The index and the value of a function's upvalue `_ENV`. One that uses no global has none.
local function env_upvalue(f)
  local info = debug.getinfo(f, "Su")
  for index = 1, info.nups do
    local name, value = debug.getupvalue(f, index)
    -- A chunk has no other upvalue, but may be stripped of names.
    if name == "_ENV" or info.what == "main" then return index, value end
  end
end

--- unused_environments
-- The environments of functions that use no global. The registry shares them among copies of this code.
local function unused_environments()
  local registry = debug.getregistry()
  registry.environments = registry.environments or setmetatable({}, { __mode = "k" })
  return registry.environments
end

--- M.setfenv
M.setfenv = has_setfenv and setfenv or function(f, environment)
  if type(environment) ~= "table" then error("table expected, got " .. type(environment), 2) end
  -- The registry has the globals that new chunks get.
  if f == 0 then
    debug.getregistry()[2] = environment
    return
  end
  f = function_at(f)
  if debug.getinfo(f, "S").what == "C" then error("'setfenv' cannot change environment of given object", 2) end
  local index = env_upvalue(f)
  -- A fresh upvalue leaves alone the functions that shared the old one.
  if index then debug.upvaluejoin(f, index, function() return environment end, 1) end
  if not index then unused_environments()[f] = environment end
  return f
end

--- M.setfenv_short
M.setfenv_short = has_setfenv and setfenv or function(f, environment)
  local info = debug.getinfo(type(f) == "number" and f + 1 or f, "Suf")
  for index = 1, info.nups do
    if info.what == "main" or debug.getupvalue(info.func, index) == "_ENV" then
      debug.upvaluejoin(info.func, index, function() return environment end, 1)
    end
  end
  return info.func
end

--- M.getfenv
M.getfenv = has_setfenv and getfenv or function(f)
  if f == 0 then return debug.getregistry()[2] end
  f = function_at(f == nil and 1 or f)
  local _, environment = env_upvalue(f)
  return environment or unused_environments()[f] or debug.getregistry()[2]
end

--- M.error unless lost_tail_calls
-- `error`, for which a function that has made a tail call is no level.
M.error = not is_lua51 and error or function(message, level)
  local depth = 1
  for _ = 1, level or 1 do
    repeat
      depth = depth + 1
      local info = debug.getinfo(depth, "S")
    until not info or info.what ~= "tail"
  end
  error(message, depth > 1 and depth or 0)
end

--- module_table unless integers
local function module_table(name)
  local found = package.loaded[name]
  if type(found) ~= "table" then
    found = debug.getregistry()[2]
    for part in (name .. "."):gmatch("(.-)%.") do
      local inner = rawget(found, part)
      if inner == nil then inner = {}; rawset(found, part, inner) end
      found = type(inner) == "table" and inner or error("name conflict for module '" .. name .. "'", 3)
    end
    package.loaded[name] = found
  end
  if found._NAME == nil then found._M, found._NAME, found._PACKAGE = found, name, name:match("^.*%.") or "" end
  return found
end

--- M.module unless module_sets_upvalue
M.module = has_setfenv and module or function(name, ...)
  local found, options = module_table(name), { ... }
  M.setfenv(2, found)
  -- `require` passes on a file's name, or nil, as one more argument.
  for index = 1, select("#", ...) do
    if options[index] ~= nil and type(options[index]) ~= "string" then options[index](found) end
  end
end

--- M.module when module_sets_upvalue unless integers
M.module = (is_old or has_setfenv) and module or function(name, ...)
  local found, options = module_table(name), { ... }
  local caller = debug.getinfo(2, "Sf")
  if caller.what == "C" then error("'module' not called from a Lua function", 2) end
  debug.setupvalue(caller.func, env_upvalue(caller.func) or 0, found)
  for index = 1, select("#", ...) do
    if type(options[index]) == "function" then options[index](found) end
  end
  return found
end

--- M.module_short unless module_sets_upvalue
-- From 5.2 it returns the module, for a local `_ENV`.
M.module_short = has_setfenv and module or function(name, ...)
  local found = package.loaded[name]
  if type(found) ~= "table" then
    found = _G
    for part in name:gmatch("[^.]+") do
      if rawget(found, part) == nil then rawset(found, part, {}) end
      found = found[part]
    end
  end
  package.loaded[name], found._M, found._NAME, found._PACKAGE = found, found, name, name:match("^.*%.") or ""
  for _, option in pairs({ ... }) do
    if type(option) == "function" then option(found) end
  end
  return found
end

--- M.seeall
M.seeall = package and package.seeall or function(t)
  local metatable = debug.getmetatable(t) or getmetatable(setmetatable(t, {}))
  metatable.__index = debug.getregistry()[2]
end

--- M.searchpath
M.searchpath = package and package.searchpath or function(name, path, dot, slash)
  if dot ~= "" then
    name = name:gsub((dot or "."):gsub("%p", "%%%0"), function() return slash or package.config:sub(1, 1) end)
  end
  local tried = {}
  for template in path:gmatch("[^;]+") do
    local candidate = template:gsub("%?", function() return name end)
    local file = io.open(candidate)
    if file then
      file:close()
      return candidate
    end
    tried[#tried + 1] = "no file '" .. candidate .. "'"
  end
  return nil, table.concat(tried, "\n\t")
end

--- M.load
-- `load`, with a string, a mode and an environment.
M.load = not is_lua51 and load or function(chunk, name, mode, environment)
  local read, kind = chunk, nil
  if type(chunk) ~= "function" then read, name = string.gmatch(chunk, ".+"), name or chunk end
  local f, problem = load(function()
    local piece = read()
    kind = kind or piece and string.byte(piece) == 27 and "binary" or "text"
    if mode and not mode:find(kind:sub(1, 1)) then
      error("attempt to load a " .. kind .. " chunk (mode is '" .. mode .. "')", 0)
    end
    return piece
  end, name)
  if not f then return nil, problem end
  return environment and setfenv(f, environment) or f
end

--- M.loadfile
-- `loadfile`, with a mode and an environment.
M.loadfile = not is_lua51 and loadfile or function(path, ...)
  local file = path == nil and io.stdin or io.open(path, "rb")
  local text = file and file:read("*a")
  if file and path then file:close() end
  if not text then return loadfile(path) end
  -- A first line that starts with `#` still counts, unless a binary chunk follows.
  text = text:gsub("^\239\187\191", ""):gsub("^#[^\n]*\n\27", "\27"):gsub("^#[^\n]*", "")
  return M.load(text, path and "@" .. path or "=stdin", ...)
end

--- (end)
return M
