-- LuaRocks writes, loads and checks rockspecs, and matches their dependencies against the versions on offer.
local support = require("support")
local cfg = require("luarocks.core.cfg")
assert(cfg.init { lua_version = "5.1" })
cfg.root_dir = "/nonexistent"
-- It would start the interpreter to ask.
cfg.cache.luajit_version_checked = true
local persist = require("luarocks.persist")
local rockspecs = require("luarocks.rockspecs")
local vers = require("luarocks.core.vers")

local ROCKS = 120
local random = support.random(17)
local function any_version() return ("%d.%d.%d-%d"):format(random(3), random(10) - 1, random(5) - 1, random(2)) end

local descriptions, offers = {}, {}
for number = 1, ROCKS do
  local name = "rock" .. number
  local dependencies, modules = {}, {}
  for i = 1, random(6) do
    local constraint = ({ ">= %d.%d", "~> %d.%d", "> 1.0, < %d.%d" })[random(3)]
    dependencies[i] = "rock" .. random(ROCKS) .. " " .. constraint:format(random(3), random(10) - 1)
  end
  for i = 1, random(15) do modules[name .. ".part" .. i] = "src/part" .. i .. ".lua" end
  offers[name] = {}
  for i = 1, 12 do offers[name][i] = any_version() end
  descriptions[number] = {
    rockspec_format = "3.0",
    package = name,
    version = any_version(),
    source = { url = "https://example.org/" .. name .. ".tar.gz" },
    description = { summary = "Rock " .. number, detailed = "One line.\nAnother.\n", labels = { "test", name } },
    dependencies = dependencies,
    build = { type = "builtin", modules = modules, platforms = { unix = { modules = { native = { "native.c" } } } } },
  }
end

local function newest_match(dependency)
  local newest
  for _, offer in ipairs(offers[dependency.name]) do
    local matches = vers.match_constraints(vers.parse_version(offer), dependency.constraints)
    if matches and (not newest or vers.compare_versions(offer, newest)) then newest = offer end
  end
  return newest or "none"
end

local function evaluate(text)
  local fields = {}
  local chunk = assert((loadstring or load)(text, "rockspec", "t", fields))
  if setfenv then setfenv(chunk, fields) end -- luacheck: ignore 113
  chunk()
  return fields
end

support.report_rounds(30, function()
  local lines = {}
  for _, description in ipairs(descriptions) do
    local text = assert(persist.save_from_table_to_string(description))
    local file_name = description.package .. "-" .. description.version .. ".rockspec"
    local rockspec = assert(rockspecs.from_persisted_table(file_name, evaluate(text), {}))
    lines[#lines + 1] = text
    for _, dependency in ipairs(rockspec.dependencies) do
      lines[#lines + 1] = tostring(dependency) .. ": " .. newest_match(dependency)
    end
  end
  return table.concat(lines, "\n")
end)
