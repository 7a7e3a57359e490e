-- Reads S-expressions with parser combinators, then runs them in a small Lisp with nested scopes.
local function token(pattern, convert)
  pattern = "^%s*(" .. pattern .. ")()"
  return function(text, position)
    local found, after = text:match(pattern, position)
    if found then return after, convert(found) end
  end
end

local function choice(...)
  local options = { ... }
  return function(text, position)
    for _, option in ipairs(options) do
      local after, value = option(text, position)
      if after then return after, value end
    end
  end
end

local function many_between(open, item, close)
  return function(text, position)
    position = open(text, position)
    if not position then return nil end
    local items = {}
    while true do
      local after, value = item(text, position)
      if not after then return close(text, position), items end
      items[#items + 1], position = value, after
    end
  end
end

local expression
local list = many_between(token("%(", tostring), function(...) return expression(...) end, token("%)", tostring))
expression = choice(token("%d+", tonumber), token("[^%s()]+", tostring), list)

local forms = {}

local function evaluate(node, scope)
  if type(node) == "string" then
    while scope.values[node] == nil do scope = scope.parent end
    return scope.values[node]
  elseif type(node) == "number" then
    return node
  elseif forms[node[1]] then
    return forms[node[1]](node, scope)
  end
  local arguments = {}
  for i = 2, #node do arguments[i - 1] = evaluate(node[i], scope) end
  return evaluate(node[1], scope)(arguments)
end

forms["if"] = function(node, scope) return evaluate(evaluate(node[2], scope) and node[3] or node[4], scope) end
function forms.define(node, scope) scope.values[node[2]] = evaluate(node[3], scope) end

function forms.begin(node, scope)
  for i = 2, #node - 1 do evaluate(node[i], scope) end
  return evaluate(node[#node], scope)
end

function forms.lambda(node, scope)
  return function(arguments)
    local values = {}
    for i, name in ipairs(node[2]) do values[name] = arguments[i] end
    return evaluate(node[3], { values = values, parent = scope })
  end
end

local builtins = {
  ["+"] = function(a) return a[1] + a[2] end,
  ["-"] = function(a) return a[1] - a[2] end,
  ["<"] = function(a) return a[1] < a[2] end,
  cons = function(a) return { head = a[1], tail = a[2] } end,
  head = function(a) return a[1].head end,
  tail = function(a) return a[1].tail end,
  empty = false,
}

local program = [[
(begin
  (define fib (lambda (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))
  (define upto (lambda (n) (if (< n 1) empty (cons n (upto (- n 1))))))
  (define map (lambda (f xs) (if xs (cons (f (head xs)) (map f (tail xs))) empty)))
  (define sum (lambda (xs) (if xs (+ (head xs) (sum (tail xs))) 0)))
  (sum (map fib (upto 8))))
]]

local total = 0
for _ = 1, 1500 do
  local _, tree = expression(program, 1)
  total = total + evaluate(tree, { values = {}, parent = { values = builtins } })
end
print(total)

--[[ output
81000
]]
