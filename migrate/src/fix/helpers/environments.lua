-- Environments, modules and loading.
local M = {}

--- environment_of
-- The index and the value of a function's upvalue `_ENV`. One that uses no global has none.
local function environment_of(f)
  for index = 1, math.huge do
    local name, value = debug.getupvalue(f, index)
    if not name then return nil end
    if name == "_ENV" then return index, value end
  end
end

--- environments
local environments = setmetatable({}, { __mode = "k" })

--- M.setfenv
M.setfenv = rawget(_G, "setfenv") or function(f, environment)
  if type(f) == "number" then f = debug.getinfo(f + 1, "f").func end
  local index = environment_of(f)
  -- A fresh upvalue leaves alone the functions that shared the old one.
  if index then debug.upvaluejoin(f, index, function() return environment end, 1) end
  environments[f] = environment
  return f
end

--- M.getfenv
M.getfenv = rawget(_G, "getfenv") or function(f)
  if f == 0 then return _G end
  if type(f) ~= "function" then f = debug.getinfo((f or 1) + 1, "f").func end
  local _, environment = environment_of(f)
  return environment or environments[f] or _G
end

--- M.module
M.module = rawget(_G, "module") or function(name, ...)
  local module = package.loaded[name]
  if type(module) ~= "table" then
    module = _G
    for part in name:gmatch("[^.]+") do
      if rawget(module, part) == nil then module[part] = {} end
      module = module[part]
    end
    package.loaded[name] = module
  end
  if module._NAME == nil then module._M, module._NAME, module._PACKAGE = module, name, name:match("^.*%.") or "" end
  M.setfenv(2, module)
  for _, option in ipairs({ ... }) do
    if type(option) == "function" then option(module) end
  end
end

--- M.seeall
function M.seeall(module)
  local metatable = getmetatable(module) or {}
  metatable.__index = _G
  setmetatable(module, metatable)
end

--- M.searchpath
M.searchpath = package.searchpath or function(name, path, dot, slash)
  if dot ~= "" then name = name:gsub((dot or "."):gsub("%p", "%%%0"), slash or package.config:sub(1, 1)) end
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
function M.load(chunk, name, mode, ...)
  if not rawget(_G, "setfenv") then return load(chunk, name, mode, ...) end
  if type(chunk) == "function" then
    local pieces = {}
    for piece in chunk do
      if piece == "" then break end
      pieces[#pieces + 1] = piece
    end
    chunk, name = table.concat(pieces), name or "=(load)"
  end
  local kind = chunk:byte() == 27 and "binary" or "text"
  if mode and not mode:find(kind:sub(1, 1)) then
    return nil, "attempt to load a " .. kind .. " chunk (mode is '" .. mode .. "')"
  end
  local f, problem = loadstring(chunk, name)
  if not f then return nil, problem end
  return ... and setfenv(f, (...)) or f
end

--- M.loadfile
function M.loadfile(path, mode, ...)
  if not rawget(_G, "setfenv") then return loadfile(path, mode, ...) end
  local file = path and io.open(path, "rb")
  if not file then return loadfile(path) end
  local text = file:read("*a")
  file:close()
  return M.load(text:gsub("^#[^\n]*", ""), "@" .. path, mode, ...)
end

--- (end)
return M
