local settings
print(pcall(function() return settings.size end)) --! error-message
local _, problem = pcall(function() local t; return t.x end)
print(problem:find("attempt to index local") ~= nil) --! error-message
