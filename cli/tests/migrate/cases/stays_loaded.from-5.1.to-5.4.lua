local function run(code) return assert(loadstring("return " .. code))() end --! removed-name loaded-code
local function also(code) return loadstring(code)() end --! removed-name loaded-code
local function half(code) return loadstring(code)(8) end --! removed-name loaded-code
print(run("table.getn({ 1, 2 })"), also("return unpack({ 1 })"), half("return ... / 2 .. 'px'"))
