-- A class whose metamethods other files use, and whose methods are named like functions of the libraries.

local File = require "file"
local template = require "template"
local when = require("forms").when

local objects = {}

local CLASS = [[
  local Money = {}
  Money.__index = Money
  local function new(amount) return setmetatable({ amount = math.floor(amount) % 1000 }, Money) end
  function Money.__add(a, b) return new(a.amount + b.amount) end
  function Money.__div(a, n) return new(a.amount / n + 1) end
  function Money.__mod(a, n) return new(a.amount % n) end
  function Money.__pow(a, n) return new(a.amount * n) end
  function Money.__unm(a) return new(-a.amount) end
  function Money.__eq(a, b) return a.amount == b.amount end
  function Money.__lt(a, b) return a.amount < b.amount end
  function Money.__tostring(a) return a.amount .. " cents" end
  function Money.__concat(a, b) return type(a) .. "+" .. type(b) end
  function Money:unpack() return self.amount end
  function Money:getn() return $small end
  function Money:format(x) return ("%d@%.1f"):format(self.amount, x) end]]

local LENGTH = { "", when("daring", { "function Money.__len(a) return a.amount end" }) }

local OPERATORS = {
  when("-integers", { "" }),
  when("integers", {
    [[
    function Money.__idiv(a, n) return new(a.amount // n + 2) end
    function Money.__band(a, n) return new(a.amount + n) end
    function Money.__shl(a) return new(a.amount * 3) end]],
    [[
    for _, event in ipairs({ "idiv", "band", "shl" }) do
      Money["__" .. event] = function(a, n) return new(a.amount + n + #event) end
    end]],
  }),
}

-- Writes the module `money`, which returns the constructor.
function objects.write(project)
  local file = File.new(project, "money.lua")
  local scope = file.scope
  local class = template.fill(CLASS, scope, 0)
  file:finish("", class, template.one_of(LENGTH, scope), template.one_of(OPERATORS, scope), "return new")
end

-- Lets `file` use objects, if the project has them.
function objects.import(file)
  if not file:has("class") then return "" end
  file.traits.objects = true
  file.constructor = "money"
  return 'local money = require "money"'
end

return objects
