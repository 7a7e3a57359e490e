-- LDoc writes the manual of Penlight, with its sources, examples and tests in colour.
local support = require("support")
local dir = require("pl.dir")
local penlight = support.unpacked("debian-source/lua-penlight")

-- These follow Penlight's own settings. LDoc has Markdown only on 5.1, so the format is plain.
local settings = ([[
format, backtick_references, prettify_files, template = "plain", true, "show", nil
local root = %q
file, topics, examples = root .. "/lua/pl", root .. "/docs_topics", { root .. "/examples", root .. "/tests" }
]]):format(penlight)

-- LDoc links to the manual of the version that it finds when this module loads, for each function that exists.
rawset(table, "foreach", nil)
local version = _VERSION
rawset(_G, "_VERSION", "Lua 5.1")
require("ldoc.builtin.globals")
rawset(_G, "_VERSION", version)

local folder = os.tmpname()
assert(os.remove(folder) and dir.makepath(folder) and require("lfs").chdir(folder))
assert(require("pl.utils").writefile("config.ld", support.read(penlight .. "/config.ld") .. settings))
-- Its remarks on Penlight's comments are no part of the result.
io.stderr = assert(io.tmpfile()) -- luacheck: ignore 122

support.run_command("/usr/bin/ldoc", { "--testing", "--quiet", "--all", "." }, function()
  local pages = dir.getallfiles("docs", "*.html")
  table.sort(pages)
  for i, path in ipairs(pages) do
    local page = support.read(path)
    -- The pages come to megabytes, so of most only the length counts.
    pages[i] = i % 16 == 0 and page or #page
  end
  assert(dir.rmtree(folder))
  support.report(table.concat(pages, "\n"))
end)
