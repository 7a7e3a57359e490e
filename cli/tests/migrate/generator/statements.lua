-- Random declarations, functions and control flow.

local expressions = require "expressions"
local idioms = require "idioms"
local random = require "random"
local template = require "template"
local when = require("forms").when

local statements = {}

local MOST_DEPTH = 2

local function indent(text)
  return "  " .. text:gsub("\n", "\n  ")
end

local function declare_local(scope)
  local kind = expressions.kind(scope)
  local value = expressions.make(scope, kind, 2)
  local constant = scope.file:has("attributes") and random.chance(25)
  local name = scope:local_name()
  scope:add { text = name, kind = kind, mutable = not constant and random.chance(50) }
  return ("local %s%s = %s"):format(name, constant and " <const>" or "", value)
end

local function declare_record(scope)
  local keys = { "size", "unpack", "getn", "pow", "n", "setfenv", "module", "global" }
  if scope.file:has("lua51") then keys[#keys + 1] = "goto" end
  local key, kind = random.pick(keys), expressions.kind(scope)
  local value = expressions.make(scope, kind, 2)
  local name = scope:local_name()
  scope:add { text = name .. "." .. key, kind = kind, mutable = true }
  return ("local %s = { %s = %s }"):format(name, key, value)
end

local function assign(scope)
  local target = scope:find(function(entry) return entry.mutable end)
  if not target then return declare_local(scope) end
  return target.text .. " = " .. expressions.bounded(scope, target.kind)
end

local SHOWN = { list = 'table.concat(@value, " ")', object = "tostring(@value)" }

-- A statement that prints a value, or the result of a call.
function statements.show(scope, entry)
  local value = entry.parameters and expressions.call(scope, entry, 1) or entry.text
  return template.fill("print(" .. (SHOWN[entry.kind] or "@value") .. ")", scope, 0, { value = value })
end

local function show_any(scope)
  local entry = scope:find(function(entry) return not entry.parameters or scope:can_afford(entry) end)
  return entry and statements.show(scope, entry) or declare_local(scope)
end

-- A function from its parameters to its `end`, and the entry for it, which has no `text` yet.
function statements.function_tail(scope)
  local body = scope:function_body()
  local entry = { kind = expressions.kind(scope), parameters = {} }
  local names = {}
  for index = 1, random.between(0, 3) do
    names[index] = body:local_name()
    entry.parameters[index] = expressions.kind(scope)
    body:add { text = names[index], kind = entry.parameters[index] }
  end
  local lines = { random.chance(50) and statements.sequence(body, 1, 2) or nil }
  if random.chance(30) then
    lines[#lines + 1] = template.fill("if $bool then return $" .. entry.kind .. " end", body, 1)
  end
  lines[#lines + 1] = "return " .. expressions.make(body, entry.kind, 2)
  entry.cost = body.bill.cost
  return ("(%s)\n%s\nend"):format(table.concat(names, ", "), indent(table.concat(lines, "\n"))), entry
end

local function declare_function(scope)
  local name = scope:local_name()
  local tail, entry = statements.function_tail(scope)
  entry.text = name
  scope:add(entry)
  return "local function " .. name .. tail
end

local plain = {
  declare_local, declare_local, declare_local, declare_record, assign, assign, show_any, show_any,
  "print($any)", "print($any, $any)", "print($str)", 'io.write($str, " ", $int, "\\n")', 'io.write($num, "\\n")',
}

local compound = {
  declare_function, declare_function, declare_function,
  "if $bool then\n  $block\nend",
  "if $bool then\n  $block\nelse\n  $block\nend",
  'if os.getenv("NEVER_SET") then\n  $block\nend',
  "do\n  $block\nend",
  "for @i = 1, $small do\n  $loop{i=small}\nend",
  "for @x = 0.0, 1, 0.5 do\n  $loop{x=num}\nend",
  "for @i, @v in ipairs($list) do\n  $loop{i=int,v=int}\nend",
  'for @w in $str:sub(1, 12):gmatch("[^, ]+") do\n  $loop{w=str}\nend',
  "local @n = 0\nrepeat\n  @n = @n + 1\n  local @last = @n >= 2\n  $loop{n=small}\nuntil @last",
  "print(pcall(function()\n  $block\nend))",
  "coroutine.wrap(function()\n  $block\nend)()",
  when("-lua55", {
    "for @i, @v in ipairs($list) do\n  @i = @i * 2\n  $loop{i=int,v=int}\nend",
    "for @i = 1, 3 do\n  if $bool then @i = @i + 1 end\n  $loop{i=small}\nend",
  }),
  when("labels", {
    [[
    for @i = 1, 4 do
      if $bool then goto continue end
      do
        $loop{i=small}
      end
      ::continue::
    end]],
    [[
    local @n = 0
    while true do
      @n = @n + 1
      if @n == 2 then goto @skip end
      if @n > 3 then break end
      $loop{n=small}
      ::@skip::
    end]],
    [[
    do
      for @i = 1, 2 do
        for @j = 1, 2 do
          if @i + @j > $small then goto @done end
          $loop{i=small,j=small}
        end
      end
      print("not found")
      ::@done::
    end]],
  }),
  when("=labels", {
    "do\n  local @n = 0\n  ::@again::\n  @n = @n + 1\n  $loop{n=small}\n  if @n < 2 then goto @again end\nend",
  }),
  when("attributes", {
    [[
    do
      local @guard <close> = setmetatable({}, { __close = function(_, problem) print("closed", problem) end })
      $block
    end]],
  }),
  when("lua55 -strict", { "do\n  global *\n  global @g\n  @g = $int\n  $block{g=int}\nend" }),
}

local function statement(scope)
  scope:charge(1)
  if random.chance(18) then return template.one_of(idioms, scope, 1) end
  if scope.depth < MOST_DEPTH and random.chance(30) then return template.one_of(compound, scope, 1) end
  return template.one_of(plain, scope, 2)
end

function statements.sequence(scope, least, most)
  local lines = {}
  for index = 1, random.between(least, most) do
    lines[index] = statement(scope)
  end
  return table.concat(lines, "\n")
end

function template.makers.block(scope)
  return statements.sequence(scope, 1, 2)
end

return statements
