-- Fonts, and text.
local game = ...
local _G, pairs, pcall, rawget, select = _G, pairs, pcall, rawget, select
local tonumber, tostring, type, unpack = tonumber, tostring, type, unpack
local format, gsub, fail, kind, state_of = string.format, string.gsub, game.fail, game.kind, game.state_of

local STYLE = "TextColor=1,1,1,1 ShadowColor=0,0,0,0 ShadowOffset=0,0 JustifyH=CENTER JustifyV=MIDDLE Spacing=0"

-- The first of `state` and its font objects that has `key` itself.
local function source_of(state, key)
  while state[key] == nil and state.font_object do state = state.font_object end
  return state
end

local function font_of(state) return source_of(state, "font").font end

local fonts = {}

function game.named_font(name)
  fonts[name] = fonts[name] or game.new("Font", name)
  return fonts[name]
end

function game.find_font(given)
  local font = state_of(given) or type(given) == "string" and (fonts[given] or state_of(rawget(_G, given)))
  return font and font.kind.methods.GetFont and font or nil
end

-- Without the game's own fonts, a widget may have been meant to have one of them.
function game.assume_font(state)
  if not game.has_interface and state.kind.methods.GetFont and not font_of(state) then
    state.font = { [[Fonts\FRIZQT__.TTF]], 12, "" }
  end
end

-- Gives a kind the methods of a font. What it does not set itself, it has from its font object.
function game.add_font(methods)
  game.keep(methods, STYLE)
  for name in STYLE:gmatch("(%a+)=") do
    local get = methods["Get" .. name]
    methods["Get" .. name] = function(self) return get(source_of(self, name)) end
  end
  function methods:SetFont(file, height, flags)
    self.font = { file, tonumber(height) or 0, flags or "" }
    game.note_move()
    if self.kind.name ~= "Font" then return true end
  end
  function methods:GetFont() return unpack(font_of(self) or { nil, 0, "" }, 1, 3) end
  function methods:GetFontObject() return game.widget_of(self.font_object) end
  function methods:SetFontObject(given)
    local font = game.find_font(given)
    local ancestor = font
    while ancestor do
      if ancestor == self then fail(self, "SetFontObject", "Can't create a font object loop") end
      ancestor = ancestor.font_object
    end
    self.font_object = font
    if font and font_of(font) then self.font = nil end
    if not font then game.assume_font(self) end
  end
  return methods
end

local Font = game.add_font(kind("Font", "Object", {
  values = "Alpha=1", flags = "SetIndentedWordWrap/GetIndentedWordWrap",
}))

function Font:CopyFontObject(given)
  local font = game.find_font(given) or self
  for key in ("font= " .. STYLE):gmatch("(%a+)=") do self[key] = source_of(font, key)[key] end
end

function game.api.CreateFont(name)
  if type(name) ~= "string" and type(name) ~= "number" then game.refuse('Usage: CreateFont("name")') end
  return game.named_font(tostring(name)).widget
end

function game.api.GetFonts()
  local names = {}
  for name in pairs(fonts) do names[#names + 1] = name end
  return names
end

-- As `format`, whose errors are the calling script's.
function game.formatted(...)
  local succeeded, text = pcall(format, ...)
  return succeeded and text or game.refuse(text)
end

local FontString = game.add_font(kind("FontString", "LayeredRegion", {
  values = "MaxLines=0 TextScale=1",
  flags = "SetWordWrap/CanWordWrap=true SetNonSpaceWrap/CanNonSpaceWrap SetIndentedWordWrap/GetIndentedWordWrap",
  ignored = "SetTextHeight",
}))

function game.set_text(state, text)
  state.text = text and text ~= "" and tostring(text) or nil
  if state.width == 0 or state.height == 0 then game.note_move() end
end

function FontString:SetText(text)
  if not font_of(self) then fail(self, "SetText", "Font not set") end
  game.set_text(self, text)
end

function FontString:SetFormattedText(...)
  if not font_of(self) then fail(self, "SetFormattedText", "Font not set") end
  game.set_text(self, game.formatted(...))
end
function FontString:GetText() return self.text end

-- Text measures as if each byte were half as wide as the font is high.
local function line_height(state) return (font_of(state) or { nil, 12 })[2] end
FontString.GetLineHeight = line_height
function FontString:GetNumLines() return self.text and select(2, gsub(self.text, "\n", "")) + 1 or 0 end
function FontString:GetStringWidth() return #(self.text or "") * line_height(self) / 2 end
function FontString:GetStringHeight() return FontString.GetNumLines(self) * line_height(self) end
FontString.GetUnboundedStringWidth, FontString.GetWrappedWidth = FontString.GetStringWidth, FontString.GetStringWidth
