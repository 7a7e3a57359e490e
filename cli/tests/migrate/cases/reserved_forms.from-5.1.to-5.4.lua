local goto = { goto = 1 } --! reserved-word
local ui = { screens = {} }
function ui.screens.goto(name) return "at " .. name end --! reserved-word
function ui.screens:back() return self.goto "home" end --! reserved-word
local function get() return { goto = function(_, n) return n end } end --! reserved-word
print(goto.goto, ui.screens:back(), get():goto(3)) --! reserved-word
local _ENV = "mine" --! env-variable
print(_ENV, "\x41\u{41}\q") --! string-escape
