-- The game's global names for library functions.
local function alias(library, prefix, names)
  for name in names:gmatch("%w+") do _G[prefix .. name] = library[name] end
end

alias(math, "", "abs ceil deg exp floor frexp ldexp log log10 max min rad random sqrt")
alias(string, "", "format gmatch gsub")
alias(string, "str", "byte char find len lower match rep sub upper")
alias(table, "", "foreach foreachi getn sort")
alias(table, "t", "insert remove")
alias(os or {}, "", "date difftime time")
_G.mod, _G.PI, _G.fastrandom, _G.strrev = math.fmod, math.pi, math.random, string.reverse

function _G.issecretvalue() return false end
