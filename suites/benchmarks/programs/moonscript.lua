-- The MoonScript compiler translates the modules of the subtitle editor Aegisub to Lua.
local support = require("support")
local automation = support.unpacked("debian/aegisub") .. "/usr/share/aegisub/automation"
local moonscript = dofile(automation .. "/include/moonscript.lua")

local BYTE_ORDER_MARK = "^\239\187\191"
local sources = {}
for _, folder in ipairs { "/autoload", "/include/aegisub" } do
  for _, path in ipairs(support.files(automation .. folder, "%.moon$")) do
    sources[#sources + 1] = support.read(path):gsub(BYTE_ORDER_MARK, "")
  end
end

support.report_rounds(40, function()
  local translations = {}
  for i, source in ipairs(sources) do translations[i] = assert(moonscript.to_lua(source)) end
  return table.concat(translations)
end)
