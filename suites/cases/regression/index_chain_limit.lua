-- The longest chains that reading and assigning follow, to a key that is present and to one that is not.
local function longest(event, access)
  local object, length = { present = 1 }, 0
  while pcall(access, object) do
    object, length = setmetatable({}, { [event] = object }), length + 1
  end
  return length - 1
end

print(longest("__index", function(t) return t.present end), longest("__index", function(t) return t.absent end))
print(longest("__newindex", function(t) t.present = 2 end), longest("__newindex", function(t) t[0.5] = nil end))

--[[ output 5.1-5.2
99	99
99	99
]]
--[[ output 5.3-5.5
2000	1999
2000	1999
]]
