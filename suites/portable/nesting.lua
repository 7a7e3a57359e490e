-- Endless recursion through each kind of native frame ends in a Lua error, however the platform's stack is measured.
local function nests(kind, recurse)
  local ended_well, message = pcall(recurse, recurse)
  message = tostring(message)
  local is_overflow = message:find("overflow") or message:find("too many") or message:find("error handling")
  assert(not ended_well and is_overflow, kind .. ": " .. message:sub(-200))
end

nests("calls", function(again) return 1 + again(again) end)
nests("pcall", function(again) error(select(2, pcall(again, again)), 0) end)
nests("__index", function() return setmetatable({}, { __index = function(t, k) return t[k] + 1 end }).x end)
nests("gsub", function(again) string.gsub("x", ".", function() again(again) end) end)
nests("sort", function(again) table.sort({ 1, 2 }, function() again(again) end) end)
nests("coroutines", function(again) coroutine.wrap(again)(again) end)
nests("syntax", function() error(select(2, (loadstring or load)("return " .. ("{"):rep(1e5))), 0) end)

-- A reader that is called from deep within the parser makes the most of each level.
for _, opening in ipairs({ "", ("( "):rep(40), ("function() return "):rep(40) }) do
  nests("readers", function(again)
    local pieces = { "return " .. opening }
    error(select(2, load(function() return table.remove(pieces) or again(again) end)), 0)
  end)
end

-- The margins must still leave the depth that every version allows.
local depth = 0
local function count() string.gsub("x", ".", function() depth = depth + 1 count() end) end
pcall(count)
assert(depth >= 190, depth)

print("all is well")
