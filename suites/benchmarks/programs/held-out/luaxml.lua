-- LuaXML parses a document, edits it by CSS selectors, and transforms it to LaTeX.
local support = require("support")
support.search(support.unpacked("debian/texlive-luatex") .. "/usr/share/texlive/texmf-dist/tex/luatex/luaxml")

-- 5.1 has no `utf8`. The document is ASCII, so these do for every version.
local ascii = { char = function(code) return string.char(code % 128) end }
local function next_code(text, position)
  if position < #text then return position + 1, text:byte(position + 1) end
end
function ascii.codes(text) return next_code, text, 0 end
package.loaded.utf8 = ascii
rawset(_G, "utf8", ascii)

local dom = require("luaxml-domobject")
local transformer = require("luaxml-transform").new()
transformer:add_action("section > title", "\\section{%s}\n")
transformer:add_action("p", "%s\n\n")
transformer:add_action("p.note", "\\begin{quote}%s\\end{quote}\n")
transformer:add_action("em", "\\emph{%s}")
transformer:add_action("a[href]", "\\href{@{href}}{%s}")
transformer:add_action("ul", "\\begin{itemize}%s\\end{itemize}\n")
transformer:add_action("ul li", "\\item %s\n")
transformer:add_action("li:first-child", "\\item[first] %s\n")

local random = support.random(3)
local parts = { "<book>" }
for section = 1, 30 do
  parts[#parts + 1] = ('<section id="s%d"><title>Night %d</title>'):format(section, section)
  for _ = 1, 2 + random(5) do
    local paragraph = '<p class="%s">Rise at %d &amp; set <em>late</em>, see <a href="#s%d">that night</a>.</p>'
    parts[#parts + 1] = paragraph:format(random(4) == 1 and "note" or "body", random(24), random(30))
  end
  parts[#parts + 1] = "<ul>" .. ("<li>Cloud <em>50%</em></li>"):rep(random(6)) .. "</ul><!-- checked --></section>"
end
local document = table.concat(parts, "\n") .. "</book>"

support.report_rounds(40, function()
  local tree = dom.parse(document)
  for number, note in ipairs(tree:query_selector("section p.note")) do
    local mark = note:create_element("em")
    mark:add_child_node(mark:create_text_node("Note " .. number))
    note:add_child_node(mark, 1)
  end
  return #tree:serialize() .. transformer:process_dom(tree)
end)
