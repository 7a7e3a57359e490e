-- Stand-ins for the helpers that the game defines in Lua.
local _G, pairs, select, tostring, type, unpack = _G, pairs, select, tostring, type, unpack
local ceil, floor, format, remove = math.ceil, math.floor, string.format, table.remove

function _G.getglobal(name) return _G[name] end
function _G.setglobal(name, value) _G[name] = value end
function _G.nop() end
function _G.CallErrorHandler(...) return _G.geterrorhandler()(...) end

function _G.tostringall(...)
  local count, texts = select("#", ...), { ... }
  for index = 1, count do texts[index] = tostring(texts[index]) end
  return unpack(texts, 1, count)
end

local function mix_in(object, ...)
  for index = 1, select("#", ...) do
    for key, value in pairs((select(index, ...))) do object[key] = value end
  end
  return object
end
_G.Mixin = mix_in

function _G.CreateFromMixins(...) return mix_in({}, ...) end

function _G.CreateAndInitFromMixin(mixin, ...)
  local object = mix_in({}, mixin)
  object:Init(...)
  return object
end

function _G.GenerateClosure(f, ...)
  local count, bound = select("#", ...), { ... }
  return function(...)
    local more, arguments = select("#", ...), { unpack(bound, 1, count) }
    for index = 1, more do arguments[count + index] = (select(index, ...)) end
    return f(unpack(arguments, 1, count + more))
  end
end

local function copy(original, is_shallow)
  local result = {}
  for key, value in pairs(original) do
    result[key] = type(value) == "table" and not is_shallow and copy(value) or value
  end
  return result
end
_G.CopyTable = copy

function _G.MergeTable(target, source) mix_in(target, source) end

function _G.tContains(items, wanted)
  for _, item in pairs(items) do
    if item == wanted then return true end
  end
  return false
end

function _G.tIndexOf(list, wanted)
  for index = 1, #list do
    if list[index] == wanted then return index end
  end
  return nil
end

function _G.tInvert(items)
  local inverse = {}
  for key, item in pairs(items) do inverse[item] = key end
  return inverse
end

function _G.tAppendAll(list, more)
  for index = 1, #more do list[#list + 1] = more[index] end
end

function _G.tDeleteItem(list, unwanted)
  local length = #list
  for index = length, 1, -1 do
    if list[index] == unwanted then remove(list, index) end
  end
  return length - #list
end

function _G.Clamp(value, least, most) return value > most and most or value < least and least or value end
function _G.Round(value) return value < 0 and ceil(value - 0.5) or floor(value + 0.5) end
function _G.Lerp(from, to, amount) return from + (to - from) * amount end

local Color = {}
_G.ColorMixin = Color
function Color:GetRGB() return self.r, self.g, self.b end
function Color:GetRGBA() return self.r, self.g, self.b, self.a end
function Color:SetRGBA(r, g, b, a) self.r, self.g, self.b, self.a = r, g, b, a end
function Color:GenerateHexColor()
  return format("ff%02x%02x%02x", self.r * 255 + 0.5, self.g * 255 + 0.5, self.b * 255 + 0.5)
end
function Color:WrapTextInColorCode(text) return _G.WrapTextInColorCode(text, self:GenerateHexColor()) end
function _G.WrapTextInColorCode(text, hex) return "|c" .. hex .. text .. "|r" end
function _G.CreateColor(r, g, b, a) return mix_in({ r = r, g = g, b = b, a = a }, Color) end

local font_colors = {
  NORMAL = { 255, 210, 0 }, HIGHLIGHT = { 255, 255, 255 }, RED = { 255, 32, 32 }, GREEN = { 32, 255, 32 },
  GRAY = { 128, 128, 128 }, YELLOW = { 255, 255, 0 }, ORANGE = { 255, 127, 63 },
}
for name, bytes in pairs(font_colors) do
  local color = _G.CreateColor(bytes[1] / 255, bytes[2] / 255, bytes[3] / 255, 1)
  _G[name .. "_FONT_COLOR"], _G[name .. "_FONT_COLOR_CODE"] = color, "|c" .. color:GenerateHexColor()
end
_G.FONT_COLOR_CODE_CLOSE = "|r"
