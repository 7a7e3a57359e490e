-- Chooses the traits and the files of a project, and writes its main file.

local File = require "file"
local modules = require "modules"
local objects = require "objects"
local plugins = require "plugins"
local prelude = require "prelude"
local random = require "random"
local statements = require "statements"

local MOST_FILES = 6

-- Each with the percentage of projects that have it.
local TRAITS = {
  { "daring", 25 }, -- uses what may have no fix
  { "traps", 30 }, -- locals hide globals
  { "indirect", 15 }, -- writes `_G.unpack` and `math["pow"]`
  { "class", 25 },
  { "plugin", 25 },
  { "packages", 25 }, -- has its modules in a folder
  { "strict", 15 },
  { "polyfills", 15 },
  { "replacements", 12 },
}

local FLAT = { { "util", "util.lua" }, { "shapes", "shapes.lua" }, { "report", "report.lua" } }
local NESTED = { { "app.core", "app/core.lua" }, { "app", "app/init.lua" }, { "app.net", "app/net/init.lua" } }

local function generate(from, to)
  local project = { from = from, to = to, traits = {}, sources = {}, names = 0 }
  local traits = project.traits
  for _, trait in ipairs(TRAITS) do
    traits[trait[1]] = random.chance(trait[2])
  end

  local main = File.new(project, "main.lua")
  local imports = {}
  if traits.strict or traits.polyfills or traits.replacements then imports[1] = prelude.write(project) end
  if traits.class then
    objects.write(project)
    imports[#imports + 1] = objects.import(main)
  end

  local places = traits.packages and NESTED or FLAT
  local room = MOST_FILES - #project.sources - (traits.plugin and 2 or 1)
  local written = {}
  for index = 1, random.between(1, math.min(room, #places)) do
    written[index] = modules.write(project, places[index][1], places[index][2], written)
    imports[#imports + 1] = modules.import(main, written[index])
  end

  local exports = { table.unpack(main.scope.entries) }
  local body = { statements.sequence(main.scope, 2, 5) }
  if traits.plugin then body[#body + 1] = plugins.write(project, main.scope) end
  for _, export in ipairs(exports) do
    if random.chance(85) then body[#body + 1] = statements.show(main.scope, export) end
  end
  main:finish(table.concat(imports, "\n"), table.concat(body, "\n"))
  return project.sources
end

return { generate = generate }
