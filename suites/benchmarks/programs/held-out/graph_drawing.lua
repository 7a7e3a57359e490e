-- The graph drawing system of PGF and TikZ lays out trees and layered graphs.
local support = require("support")
local pgf = support.unpacked("debian/texlive-pictures") .. "/usr/share/texlive/texmf-dist/tex/generic/pgf"
support.search(pgf .. "/graphdrawing/lua")
require("pgf")
local display = require("pgf.gd.interface.InterfaceToDisplay")
local Path = require("pgf.gd.model.Path")
local Binding = require("pgf.gd.lib").class { base_class = require("pgf.gd.bindings.Binding") }

local places = {}
function Binding.renderVertex(_, vertex)
  places[#places + 1] = ("%s %d %d"):format(vertex.name, math.floor(vertex.pos.x + 0.3), math.floor(vertex.pos.y + 0.3))
end
display.bind(Binding)
require("pgf.gd.trees.library")
require("pgf.gd.layered.library")

-- The layouts take their random numbers from TeX.
local random = support.random(13)
rawset(_G, "tex", { init_rand = function() end, uniform_rand = function(limit) return random(limit) - 1 end })

local outline = { "moveto", -5, -4, "lineto", 5, -4, "lineto", 5, 4, "lineto", -5, 4, "closepath" }
local function draw(algorithm, size, extra_edges)
  display.pushOption(algorithm, nil, 1)
  display.beginGraphDrawingScope(1)
  display.pushLayout(2)
  for vertex = 1, size do display.createVertex("v" .. vertex, "rectangle", Path.new(outline), 2) end
  for vertex = 2, size do display.createEdge("v" .. random(vertex - 1), "v" .. vertex, "->", 2) end
  for _ = 1, extra_edges do
    local head = 1 + random(size - 1)
    display.createEdge("v" .. random(head - 1), "v" .. head, "->", 2)
  end
  display.runGraphDrawingAlgorithm()
  display.renderGraph()
  display.endGraphDrawingScope()
end

for _ = 1, 12 do
  draw("tree layout", 150, 0)
  draw("layered layout", 25, 8)
end
support.report(table.concat(places, "\n"))
