-- A file under construction, and the ways in which it spells the names of the libraries.

local Scope = require "scope"
local random = require "random"

local File = {}
File.__index = File

-- The globals that templates use.
File.globals = {}
for name in ([[
  _G _VERSION assert bit bit32 collectgarbage coroutine debug error getfenv getmetatable io ipairs load loadfile
  loadstring math newproxy next os package pairs pcall print rawequal rawget rawlen rawset require select setfenv
  setmetatable string table tonumber tostring type unpack utf8 xpcall
]]):gmatch("%S+") do
  File.globals[name] = true
end

-- Of the traits, `sealed` means that no global can be read after the header.
function File.new(project, path, traits)
  local file = setmetatable({
    project = project,
    path = path,
    traits = traits or {},
    header = {}, -- the lines that declare aliases
    aliases = {},
    taken = {},
    used = {}, -- the globals that it reads
    hosted = {}, -- the globals that a host has given another meaning
    allowed = {}, -- see `forms.choose`
    alias_percent = random.pick { 0, 0, 0, 15, 50 },
  }, File)
  file.scope = Scope.new(file)
  return file
end

function File:has(name)
  return self.traits[name] or self.project.traits[name] or self.project.from[name]
end

-- An expression for `name` that is right where no local hides a global.
function File:source(name)
  if name == "unpack" and self:has("env") and not (self:has("module") and random.chance(50)) then
    name = "table.unpack"
  end
  local root = name:match("^[%w_]+")
  if self.hosted[root] or self:has("indirect") and root ~= "_G" and random.chance(8) then
    self.used._G = true
    return "_G." .. name
  end
  self.used[root] = true
  if self:has("indirect") and random.chance(8) then return (name:gsub("%.([%w_]+)", '["%1"]')) end
  return name
end

function File:alias(name, scope)
  local known = self.aliases[name]
  if known and not scope:hides(known) then return known end
  local alias = name:match("[%w_]+$")
  local means_other = alias ~= name and File.globals[alias] or self.hosted[alias]
  if means_other or self.taken[alias] or scope:hides(alias) or random.chance(25) then
    alias = scope:fresh_name((name:gsub("%.", "_")))
  end
  self.taken[alias] = true
  self.aliases[name] = alias
  self.header[#self.header + 1] = ("local %s = %s"):format(alias, self:source(name))
  return alias
end

-- An expression for a name such as `print` or `math.floor` that is right in `scope`.
function File:spell(name, scope)
  local source = self:source(name)
  local hidden = self:has("sealed") or scope:hides(source:match("^[%w_]+"))
  if not (hidden or self.aliases[name] or random.chance(self.alias_percent)) then return source end
  local library, field = name:match("^([%w_]+)(%..*)")
  if library and not self.aliases[name] and random.chance(30) then return self:alias(library, scope) .. field end
  return self:alias(name, scope)
end

-- The finished file: `first`, the header, and the other parts. Empty parts are left out.
function File:finish(first, ...)
  local parts = {}
  for _, part in ipairs { first, table.concat(self.header, "\n"), ... } do
    if part ~= "" then parts[#parts + 1] = part end
  end
  table.insert(self.project.sources, { path = self.path, text = table.concat(parts, "\n") .. "\n" })
end

return File
