-- A file that runs first and changes the globals for all the others.

local File = require "file"
local template = require "template"
local when = require("forms").when

local prelude = {}

local POLYFILLS = {
  "`table.unpack = `table.unpack or `unpack",
  "`unpack = `unpack or `table.unpack",
  "`loadstring = `loadstring or `load",
  "`math.pow = `math.pow or function(a, b) return a ^ b end",
  "if not `table.getn then\n  function `table.getn(t) return #t end\nend",
  '`table.pack = `table.pack or function(...) return { n = `select("#", ...), ... } end',
  'compat = { version = "own" }',
}

-- Each keeps the kind of the result, but is not the function that it replaces.
local REPLACEMENTS = {
  "local @floor = `math.floor\nfunction `math.floor(x) return @floor(x + 0.25) end",
  'local @format = `string.format\n`string.format = function(...) return (@format(...):gsub("%.", ",")) end',
  "local @show = `tostring\nfunction `tostring(v) return `type(v) == \"number\" and \"#\" .. @show(v) or @show(v) end",
  'local @write = `print\nfunction `print(...) @write(">", ...) end',
  "local @fmod = `math.fmod\n`math.fmod = function(a, b) return @fmod(a, b) + 1 end",
  when("fenv", { "function `table.getn(t) return #t + 100 end", '`rawset(`table, "getn", function() return 1 end)' }),
  when("old_math", { "local @library = `math\n@library.pow = function(a, b) return a * b + 0.5 end" }),
  when("module", {
    'local @compile = `loadstring\nfunction `loadstring(...) `print("compiling") return @compile(...) end',
    "`_G.table.maxn = function() return 0 end",
  }),
  when("bit32", { "local @bor = `bit32.bor\n`bit32.bor = function(...) return @bor(1, ...) end" }),
}

local GUARDS = {
  '`setmetatable(`_G, { __index = function(_, name) `error("undeclared " .. name, 2) end })',
  '`setmetatable(`_G, { __index = function(_, name) `print("undeclared", name) end })',
  [[
  `setmetatable(`_G, {
    __index = function(_, name) `error("undeclared " .. name, 2) end,
    __newindex = function(globals, name, value)
      local what = `debug.getinfo(2, "S").what
      if what ~= "main" and what ~= "C" then `error("assignment to undeclared " .. name, 2) end
      `rawset(globals, name, value)
    end,
  })]],
}

-- Writes the module `prelude`, and returns the line that loads it.
function prelude.write(project)
  local file = File.new(project, "prelude.lua")
  local function part(trait, list)
    return file:has(trait) and template.one_of(list, file.scope) or ""
  end
  file:finish("", part("polyfills", POLYFILLS), part("replacements", REPLACEMENTS), part("strict", GUARDS))
  return 'require "prelude"'
end

return prelude
