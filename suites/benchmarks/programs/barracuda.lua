-- Barracuda encodes sheets of labels in four kinds of barcode, and draws them as SVG.
local support = require("support")
support.search(support.unpacked("debian/texlive-luatex") .. "/usr/share/texlive/texmf-dist/scripts/barracuda")
local barracuda = require("barracuda")

local random = support.random(11)
local function digits(count)
  local chosen = {}
  for i = 1, count do chosen[i] = random(10) - 1 end
  return table.concat(chosen)
end

local labels = {}
local function add_labels(kind, make_text)
  local encoder = assert(barracuda:new_encoder(kind))
  for _ = 1, 12 do labels[#labels + 1] = { encoder = encoder, text = make_text(encoder) } end
end
add_labels("code39", function() return "LOT-" .. digits(8) end)
add_labels("code128", function() return "Parcel " .. digits(10) .. "/b" end)
add_labels("i2of5", function() return digits(14) end)
add_labels("ean-13", function(encoder)
  local article = "4" .. digits(11)
  return article .. assert(encoder:checksum(article))
end)

local sheet = os.tmpname()
support.report_rounds(150, function()
  local canvas = barracuda:new_canvas()
  for i, label in ipairs(labels) do
    assert(assert(label.encoder:from_string(label.text)):draw(canvas, i % 4 * 15000000, i * 1000000))
  end
  assert(barracuda:get_driver():save("svg", canvas, sheet))
  return support.read(sheet .. ".svg")
end)
os.remove(sheet .. ".svg")
os.remove(sheet)
