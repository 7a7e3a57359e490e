local key = {}
local changes = {
  function(t) t.x = 0 end, function(t) t.new = 0 end, function(t) t[1] = 0 end, function(t) t[4] = 0 end,
  function(t) t[3] = nil end, function(t) t[key] = 0 end, function(t, name) t[name] = 0 end, function(t) t[100] = 0 end,
  function(t) rawset(t, "x", 0) end, function(t) tinsert(t, 0) end, function(t) tremove(t) end,
  function(t) sort(t) end, function(t) wipe(t) end, function(t) setmetatable(t, {}) end,
}
local function new() return { 3, 2, 1, x = "x", [key] = "key", [100] = 100 } end

for _, change in ipairs(changes) do
  -- Caches and native code first learn to make the change, also to the very table.
  for _ = 1, 50 do change(new(), "x") end
  local t = new()
  t.x = "x"
  assert(table.freeze(t) == t and table.isfrozen(t) and not table.isfrozen(new()))
  for _ = 1, 300 do fails("frozen table", change, t, "x") end
  is("3 2 1 x key 3 6", t[1], t[2], t[3], t.x, t[key], #t, (table.count(t)))
end

Counter = { count = 0 }
fails("frozen table", function()
  for turn = 1, 1000 do
    Counter.count = turn
    if turn == 900 then table.freeze(Counter) end
  end
end)
is("900", Counter.count)

local seen = {}
local forwarding = table.freeze(setmetatable({ x = 1 }, { __newindex = seen }))
for _ = 1, 3 do forwarding.x = 2 end
is("1 2", forwarding.x, seen.x)
print("done")
