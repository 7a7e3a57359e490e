local function open(name)
  return setmetatable({}, { __close = function(_, problem) print("close", name, problem) end })
end
local function work(fails)
  local outer <close> = open("outer"); --! attribute
  local inner <close> = open("inner") --! attribute
  for _ = 1, 2 do break end
  if fails then error("failed", 0) end
  return "done", nil
end
print(work(false))
print(pcall(work, true))
do local file <close> = io.tmpfile() end --! attribute
print(("a\0b"):find(".\0."), ("  moon!"):match("%g+"), ("x y"):match("[%g]%G[^]%g]?")) --! pattern
