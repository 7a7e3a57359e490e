-- A lexer, a precedence-climbing parser and a tree-walking evaluator for arithmetic.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function generate(depth)
  if depth == 0 then
    return random(2) == 1 and tostring(random(999)) or ({ "width", "height", "depth" })[random(3)]
  end
  local operator = ({ " + ", " - ", " * " })[random(3)]
  local left = generate(depth - 1)
  local text = left .. operator .. generate(random(depth) - 1)
  return random(2) == 1 and "(" .. text .. ")" or text
end

local function is_digit(c) return c >= "0" and c <= "9" end
local function is_letter(c) return c >= "a" and c <= "z" end

local Parser = {}
Parser.__index = Parser

function Parser.new(text)
  local parser = setmetatable({ text = text, position = 1 }, Parser)
  parser:advance()
  return parser
end

function Parser:peek() return self.text:sub(self.position, self.position) end

function Parser:span(accepts)
  local start = self.position
  while accepts(self:peek()) do self.position = self.position + 1 end
  return self.text:sub(start, self.position - 1)
end

function Parser:advance()
  local previous = self.token
  while self:peek() == " " do self.position = self.position + 1 end
  local c = self:peek()
  if is_digit(c) then
    self.token = { kind = "number", value = tonumber(self:span(is_digit)) }
  elseif is_letter(c) then
    self.token = { kind = "name", name = self:span(is_letter) }
  else
    self.position = self.position + 1
    self.token = { kind = c }
  end
  return previous
end

function Parser:primary()
  local token = self:advance()
  if token.kind ~= "(" then return token end
  local inner = self:expression(0)
  assert(self:advance().kind == ")", "')' expected")
  return inner
end

local precedence = { ["+"] = 1, ["-"] = 1, ["*"] = 2 }

function Parser:expression(limit)
  local left = self:primary()
  while (precedence[self.token.kind] or 0) > limit do
    local operator = self:advance().kind
    left = { kind = operator, left = left, right = self:expression(precedence[operator]) }
  end
  return left
end

local rules = {}
local function evaluate(node, scope) return rules[node.kind](node, scope) % 10007 end
function rules.number(node) return node.value end
function rules.name(node, scope) return scope[node.name] end
rules["+"] = function(node, scope) return evaluate(node.left, scope) + evaluate(node.right, scope) end
rules["-"] = function(node, scope) return evaluate(node.left, scope) - evaluate(node.right, scope) end
rules["*"] = function(node, scope) return evaluate(node.left, scope) * evaluate(node.right, scope) end

local sources = {}
for i = 1, 100 do sources[i] = generate(8) end
local total = 0
for round = 1, 70 do
  for _, source in ipairs(sources) do
    local tree = Parser.new(source):expression(0)
    for width = 1, 5 do
      total = total + evaluate(tree, { width = width, height = round, depth = 7 })
    end
  end
end
print(total)

--[[ output
176170100
]]
