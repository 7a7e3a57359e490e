-- Modules in each of the styles that the versions have known.
-- A module is `{ name, exports, global, bare }`. If it sets globals, `global` is the prefix of its exports, and
-- `bare` tells that it returns nothing.

local File = require "file"
local expressions = require "expressions"
local forms = require "forms"
local objects = require "objects"
local random = require "random"
local statements = require "statements"

local modules = {}

-- `open` and `close` surround the body, and `prefix` comes before the name of an export.
local STYLES = {
  table = { open = "local M = {}", prefix = "M.", close = "return M" },
  loaded = { open = "local M = {}\npackage.loaded[...] = M", prefix = "M." },
  globals = { bare = true },
  seeall = { open = "module(..., package.seeall)", global = true },
  named = { open = 'module("NAME", package.seeall)', global = true },
  sealed = { open = "module(...)", global = true, sealed = true },
  setfenv = { open = "local M = setmetatable({}, { __index = _G })\nsetfenv(1, M)", close = "return M" },
  setfenv_sealed = { open = "local M = {}\nsetfenv(1, M)", close = "return M", sealed = true },
  env = { open = "local _ENV = setmetatable({}, { __index = _G })", close = "return _ENV" },
  env_sealed = { open = "local M = {}\n_ENV = M", close = "return M", sealed = true },
  env_nil = { open = "local M = {}\nlocal _ENV = nil", prefix = "M.", close = "return M", sealed = true },
}

local STYLE_NAMES = {
  "table", "table", "table", "loaded", "globals",
  forms.when("module", { "seeall", "named", "sealed" }),
  forms.when("fenv", { "setfenv", "setfenv_sealed" }),
  forms.when("env", { "env", "env_sealed" }),
  forms.when("env strict", { "env_nil" }),
}

-- Brings the exports of `module` into sight, and returns the line that loads it.
function modules.import(file, module)
  local call = random.pick({ 'require "%s"', 'require("%s")' }):format(module.name)
  local line, prefix = call, module.global
  if module.bare and file:has("sealed") then
    return call
  elseif not module.bare and (not prefix or file:has("sealed") or random.chance(50)) then
    local name = file.scope:fresh_name("lib")
    line, prefix = ("local %s = %s"):format(name, call), name .. "."
  end
  for _, export in ipairs(module.exports) do
    file.scope:add(setmetatable({ text = prefix .. export.name }, { __index = export }))
  end
  return line
end

local function export(scope, prefix)
  local name = scope:fresh_name()
  local entry, code
  if random.chance(75) then
    code, entry = statements.function_tail(scope)
    code = random.pick({ "function %s%s", "%s = function%s" }):format(prefix .. name, code)
  else
    entry = { kind = expressions.kind(scope) }
    code = prefix .. name .. " = " .. expressions.make(scope, entry.kind, 2)
  end
  entry.name = name
  entry.text = prefix .. name
  return code, scope:add(entry)
end

-- Writes the module `name`, which may use those in `earlier`.
function modules.write(project, name, path, earlier)
  local file = File.new(project, path)
  local style = STYLES[forms.choose(file, STYLE_NAMES)]
  file.traits.sealed = style.sealed

  local imports = { objects.import(file) }
  for _, module in ipairs(earlier) do
    if random.chance(50) then imports[#imports + 1] = modules.import(file, module) end
  end

  local module = { name = name, exports = {}, bare = style.bare }
  module.global = style.bare and "" or style.global and name .. "." or nil
  local body = { random.chance(60) and statements.sequence(file.scope, 1, 2) or nil }
  for index = 1, random.between(1, 3) do
    body[#body + 1], module.exports[index] = export(file.scope, style.prefix or "")
  end
  local open = (style.open or ""):gsub("NAME", name)
  file:finish(table.concat(imports, "\n"):gsub("^\n", ""), open, table.concat(body, "\n"), style.close or "")
  return module
end

return modules
