-- A list of three, whose second element is tainted.
local function mixed()
  local list = { "c", "b", "a" }
  as("A", rawset, list, 2, "b")
  return list
end
local function owners(list) return owner(list, 1), owner(list, 2), owner(list, 3), owner(list, 4) end

is("nil A nil nil", owners(mixed()))
for name, read in pairs({
  pairs = function(list) for _ in pairs(list) do end end,
  ipairs = function(list) for _ in ipairs(list) do end end,
  next = function(list) next(list, 1) end,
  step = function(list) ipairs(list)(list, 1) end,
  rawget = function(list) pcall(rawget, list, 2) end,
  unpack = unpack,
  concat = table.concat,
  sort = sort,
  foreach = function(list) foreach(list, function() end) end,
  foreachi = function(list) foreachi(list, function() end) end,
  insert = function(list) tinsert(list, 1, "d") end,
  remove = function(list) tremove(list, 2) end,
  removemulti = function(list) table.removemulti(list, 1, 2) end,
}) do
  is(name .. " A nil", name, securely(read, mixed()), securely(read, { "c", "b", "a" }))
end
is("nil nil nil", securely(unpack, mixed(), 3), securely(tremove, mixed()), securely(tinsert, mixed(), "d"))
is("nil", securely(function(list) for _ in ipairs(list) do break end end, mixed()))

local function after(change, ...)
  local list = { "c", "b", "a" }
  as("B", change, list, ...)
  return owners(list)
end
is("nil nil nil B", after(tinsert, "d"))
is("nil B B B", after(tinsert, 2, "d"))
is("nil B B nil", after(tremove, 2))
is("B B B nil", after(sort))
is("B B B nil", after(wipe))
is("nil nil nil nil", owners(wipe(mixed())))
is("B B nil nil", owners(game.call_as("B", strsplittable, ",", "a,b")))
is("B B B nil", owners(game.call_as("B", function(...) return { 1, ... } end, 2, 3)))

-- Compiling text taints, and changing a function's environment taints the function.
is("*** ForceTaint_Strong *** nil", securely(loadstring, ""), securely(loadstring_untainted, ""))
is("A", securely(game.call_as("A", loadstring, "")))
local function plain() end
as("A", setfenv, plain, {})
is("A A", securely(plain), securely(getfenv, plain))

-- A hook leaves the variable and its callers secure.
local calls = {}
function Hooked() end
as("A", hooksecurefunc, "Hooked", function() calls.hook = game.taint() end)
is("true nil", issecurevariable("Hooked"), securely(Hooked))
is("A", securecall(rawget, calls, "hook"))
local takers = {}
secureexecuterange(mixed(), function(key) takers[key] = game.taint() or "nobody" end)
is("nobody A nobody", securecall(unpack, takers))

-- The engine counts as C: it reads without being tainted, and all that it stores has the caller's taint.
local engine = loadstring_untainted([[
  local list, target = ...
  for _ in pairs(list) do end
  target.copy = list[2] .. unpack(list)
  target.constant = 1
  loadstring("")
]], "=[game]/part.lua")
local target = {}
is("nil nil", securely(engine, mixed(), target), owner(target, "copy"))
is("B B B", as("B", engine, mixed(), target), owner(target, "copy"), owner(target, "constant"))
print("done")
