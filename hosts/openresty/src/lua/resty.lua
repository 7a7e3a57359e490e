-- Runs the chunks that the command `resty` was given. `fail` reports an error, and ends the process.
local fail = ...
local xpcall = xpcall

for _, chunk in ipairs { select(2, ...) } do
  xpcall(chunk, fail)
end
