local print, M = print, {}
setfenv(1, M) --! removed-name
function greet() return "hello" end
print(M.greet(), string)
