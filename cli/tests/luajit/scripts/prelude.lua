-- Runs each line of `lines` as a list of expressions, and prints their values or the error.
function show(lines, environment)
  for line in lines:gmatch("[^\n]+") do
    local f, problem = load("return " .. line:match("^%s*(.*)"), "=", "t", setmetatable(environment or {}, { __index = _G }))
    local results = { (function(...) return select("#", ...), ... end)(pcall(assert(f, problem))) }
    for index = 3, results[1] + 1 do results[index] = tostring(results[index]) end
    local text = table.concat(results, " ", 3, results[1] + 1):gsub("0x%x%x%x%x%x%x+", "ADDRESS")
    print(results[2] and text or "error: " .. text:gsub("^:1: ", ""):gsub("to '[%w?]+' %(", "("))
  end
end
