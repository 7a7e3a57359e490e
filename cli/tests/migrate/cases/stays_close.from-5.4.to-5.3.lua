local resource = setmetatable({}, { __close = function() print("closed") end })
while true do
  local guard <close> = resource --! attribute
  break
end
