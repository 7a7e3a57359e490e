-- What the scripts of these tests share. They print what they see, and the reference says what is right.
local support = {}

support.version = tonumber(_VERSION:match("%d%.%d"))
support.unpack = table.unpack or unpack
support.load = loadstring or load

-- A value as text that is the same in every run: no addresses, and keys in order.
local function describe(value, depth)
  if type(value) == "string" then
    local text = #value > 200 and ("%s...%s (%d)"):format(value:sub(1, 30), value:sub(-30), #value) or value
    return '"' .. text:gsub("0x%x%x%x%x%x+", "ADDRESS"):gsub("[^%w%p ]", function(c) return "\\" .. c:byte() end) .. '"'
  elseif type(value) == "table" and depth < 5 and value ~= _G then
    local fields = {}
    for key, item in next, value do fields[#fields + 1] = describe(key, 9) .. "=" .. describe(item, depth + 1) end
    table.sort(fields)
    return "{" .. table.concat(fields, " ") .. "}"
  end
  local is_plain = value == nil or type(value) == "number" or type(value) == "boolean"
  return is_plain and tostring(value) or type(value)
end

function support.show(label, ...)
  local parts = { label }
  for i = 1, select("#", ...) do parts[i + 1] = describe((select(i, ...)), 0) end
  print(table.concat(parts, " "))
end

-- Shows what a call returns or raises.
function support.try(label, f, ...)
  local arguments, count = { ... }, select("#", ...)
  support.show(label, pcall(function()
    local function pass(...) return ... end
    return pass(f(support.unpack(arguments, 1, count)))
  end))
end

-- Resumes a new coroutine with the arguments, and then with "a1", "a2" and so on, and shows each step.
function support.drive(label, f, ...)
  local thread = coroutine.create(function(...) return f(...) end)
  support.show(label, coroutine.resume(thread, ...))
  for step = 1, 20 do
    if coroutine.status(thread) ~= "suspended" then break end
    support.show("  " .. step, coroutine.resume(thread, "a" .. step))
  end
end

-- Calls `f` with a label and each of some values of every kind.
function support.each_value(f)
  f("none")
  f("nil", nil)
  local values = {
    true, false, 0, 7, -3, 2.5, -2.5, 1e15, 2 ^ 53, 1e100, "", "text", "12", " 0x10 ", "3.0", "1.5", "1e", "a\0b",
    { 1, 2 }, print, support.show, io.stdout, coroutine.create(support.show),
  }
  for _, value in ipairs(values) do f(describe(value, 0), value) end
end

return support
