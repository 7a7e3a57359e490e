-- Fills in templates, which are Lua with holes:
--
--     $int              an expression of that kind (see expressions.lua)
--     $block{x=int}     some statements, which may use `@x` as a value of that kind; `$loop` if they run often
--     @x                a fresh name, the same throughout the template
--     math.floor        a name of the libraries, which the file may spell in another way
--     `math             that very name
--
-- Nothing changes inside double quotes.

local File = require "file"
local forms = require "forms"
local precedence = require "precedence"

local template = {}

-- Set by expressions.lua and statements.lua, which in turn fill in templates.
template.makers = {}

local LOOP_REPEATS = 5

local function dedent(text)
  local margin = text:match("^ *")
  return (text:sub(#margin + 1):gsub("\n" .. margin, "\n"):gsub("%s+$", ""))
end

local function block(scope, repeats, bindings, name_for)
  local inner = scope:block(repeats)
  for name, kind in bindings:gmatch("(%w+)=(%w+)") do
    inner:add { text = name_for(name), kind = kind }
  end
  return template.makers.block(inner)
end

-- `depth` limits the nesting of expressions, and `names` gives some `@` names in advance.
function template.fill(text, scope, depth, names)
  text = dedent(text)
  names = names or {}
  local function name_for(stem)
    names[stem] = names[stem] or scope:fresh_name(stem)
    return names[stem]
  end

  local pieces = {}
  local at = 1
  while at <= #text do
    local token = text:match('^"[^"]*"', at) or text:match("^[$@`.:]?[%a_][%w_]*", at) or text:sub(at, at)
    local sign, word = token:match("^([$@`]?)(.*)")
    local line = text:sub(1, at - 1):match(".*\n(.*)") or text:sub(1, at - 1)
    local piece = token
    if token == "$block" or token == "$loop" then
      local bindings = text:match("^%b{}", at + #token) or ""
      piece = block(scope, token == "$loop" and LOOP_REPEATS or 1, bindings, name_for)
      piece = piece:gsub("\n", "\n" .. line:match("^ *"))
      token = token .. bindings
    elseif sign == "$" then
      piece = precedence.fit(template.makers.expression(scope, word, depth or 2), line, text:sub(at + #token))
    elseif sign == "@" then
      piece = name_for(word)
    elseif sign == "`" then
      piece = word
    elseif File.globals[token] then
      token = token .. (text:match("^%.[%a_][%w_]*", at + #token) or "")
      piece = scope.file:spell(token, scope)
    end
    pieces[#pieces + 1] = piece
    at = at + #token
  end
  return table.concat(pieces)
end

-- The code of one of the forms in `list`.
function template.one_of(list, scope, depth, names)
  local form = forms.choose(scope.file, list)
  if type(form) == "function" then return form(scope) end
  return template.fill(form, scope, depth, names)
end

return template
