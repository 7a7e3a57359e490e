local function run(code) return assert(loadstring("return " .. code))() end --! removed-name loaded-code
print(run("table.getn({ 1, 2 })"))
