local function run(code, environment)
  return pcall(setfenv(loadstring(code), environment)) --! removed-name
end
print(run("return unpack({ 1, 2 })", { unpack = unpack })) --! removed-name
print(pcall(function() error(84 / 2) end)) --! error-message
