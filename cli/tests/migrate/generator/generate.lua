-- Writes a random project of several files, to test `moonphase migrate` with.
--
--     lua5.4 generate.lua SEED FROM TO DIR
--
-- In DIR, `lua main.lua` succeeds on FROM and prints the same every time. TO only steers the choices: most projects
-- keep away from what cannot be said on it, and the others, called daring, do not.

package.path = (arg[0]:match("^.*/") or "./") .. "?.lua"

local layout = require "layout"
local project = require "project"
local random = require "random"
local versions = require "versions"

local seed = tonumber((arg[1] or ""):match("^%d+$") or "")
local from, to, root = versions[arg[2]], versions[arg[3]], arg[4]
if not (seed and from and to and root) then
  io.stderr:write("usage: lua5.4 generate.lua SEED FROM TO DIR\n")
  os.exit(2)
end

local function create(path)
  local file = io.open(path, "wb")
  if file then return file end
  local folder = path:match("^(.*)/"):gsub("'", [['\'']])
  assert(os.execute("mkdir -p -- '" .. folder .. "'"))
  return assert(io.open(path, "wb"))
end

random.seed(seed)
for _, source in ipairs(project.generate(from, to)) do
  local file = create(root .. "/" .. source.path)
  assert(file:write(layout.vary(source.text, source.path == "main.lua")))
  assert(file:close())
end
