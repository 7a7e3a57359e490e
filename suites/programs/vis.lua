-- vis.lua LEXER...: prints how many tokens each lexer finds in some texts, and a checksum of them.
local texts = {}
for _, name in ipairs { "vis.lua", "lexers/html.lua", "lexers/perl.lua" } do
  local file = assert(io.open(name))
  texts[#texts + 1] = file:read("*a")
  file:close()
end

for _, path in ipairs(arg) do
  local name = path:match("([^/]*)%.lua$")
  if name ~= "lexer" then
    -- Lexers share state through this module, so each gets a new one.
    package.loaded.lexer = nil
    local lexer = require("lexer").load(name)
    local count, sum = 0, 0
    for _, text in ipairs(texts) do
      local tokens = lexer:lex(text, 0)
      for index = 1, #tokens, 2 do
        count = count + 1
        sum = (sum * 31 + #tokens[index] + tokens[index + 1]) % 1000003
      end
    end
    print(name, count, sum)
  end
end
