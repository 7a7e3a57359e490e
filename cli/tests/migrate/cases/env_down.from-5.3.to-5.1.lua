local function sandboxed(_ENV) count = 1 return greeting, count end --! env-variable
print(sandboxed({ greeting = "hi" }))
print(count, _ENV == _G, _ENV.print == print) --! env-variable
