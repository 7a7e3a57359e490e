-- A plugin: a file that its host runs in an environment of its own making.

local File = require "file"
local random = require "random"
local statements = require "statements"
local template = require "template"
local when = require("forms").when

local plugins = {}

-- What a host may give, and how the plugin uses it. Most are named like something that a version has or lacks.
local GIFTS = {
  { name = "host", value = '{ name = "demo" }', use = "print(host.name)" },
  {
    name = "module",
    value = '{ host = "example", hook = function(self, event) print(self.host, event) end }',
    use = "module:hook($str)\nprint(module.host)",
  },
  { name = "module", value = 'function(name) print("declared", name) end', use = 'module("extra")' },
  { name = "unpack", value = 'function(box) return "unpacked " .. #box end', use = "print(`unpack($list))" },
  { name = "setfenv", value = 'function(level) print("level", level) end', use = "`setfenv(1, {})" },
  { name = "loadstring", value = "function(id) return id:upper() end", use = "print(`loadstring($str))" },
  { name = "bit32", value = "{ band = function(a, b) return a + b end }", use = "print(`bit32.band($int, $int))" },
  { name = "table", value = '{ getn = function() return "legs" end }', use = "print(`table.getn($list))" },
  { name = "math", value = '{ pow = function() return "pow!" end }', use = "print(`math.pow($int, 2))" },
}

local LOADERS = {
  when("fenv", {
    "local @chunk = assert(loadfile(@path))\nsetfenv(@chunk, @env)\nprint(@chunk())",
    "print(setfenv(assert(loadfile(@path)), @env)())",
    [[
    local @file = assert(io.open(@path))
    local @chunk = assert(loadstring(@file:read("*a"), "=plugin"))
    @file:close()
    print(setfenv(@chunk, @env)())]],
  }),
  when("labels", {
    'print(assert(loadfile(@path, "t", @env))())',
    [[
    local @file = assert(io.open(@path))
    print(assert(load(@file:read("*a"), "=plugin", "t", @env))())
    @file:close()]],
  }),
}

-- The fields of a sandbox that has just the globals which `file` reads.
local function allowed_globals(file, host)
  local fields = {}
  for name in pairs(file.used) do
    fields[#fields + 1] = name
  end
  table.sort(fields)
  for index, name in ipairs(fields) do
    fields[index] = ("%s = %s"):format(name, host.file:spell(name, host))
  end
  return fields
end

-- Writes the plugin, and returns the statements that run it from the scope `host`.
function plugins.write(project, host)
  local folder = random.chance(25) and "plugins/" or ""
  local file = File.new(project, folder .. "mod_ping.lua", { hosted = true })
  local gift = random.pick(GIFTS)
  file.hosted[gift.name] = true
  local use = template.fill(gift.use, file.scope, 1)
  local body = statements.sequence(file.scope, 1, 3)
  file:finish("", use, body, template.fill("return $any", file.scope))

  local inherits = random.chance(60)
  local fields = inherits and {} or allowed_globals(file, host)
  fields[#fields + 1] = gift.name .. " = " .. template.fill(gift.value, host)
  local names = {
    fields = table.concat(fields, ", "),
    path = random.pick({ '"%smod_ping.lua"', '"%smod_" .. ("PING"):lower() .. ".lua"' }):format(folder),
  }
  local environment = inherits and "setmetatable({ @fields }, { __index = _G })" or "{ @fields }"
  local declaration = template.fill("local @env = " .. environment, host, 0, names)
  return declaration .. "\n" .. template.one_of(LOADERS, host, 0, names)
end

return plugins
