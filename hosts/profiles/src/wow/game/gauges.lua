-- The frames that have a value within a range: sliders, status bars, scroll frames, cooldowns and colour pickers.
local game = ...
local pairs, tonumber, max, min = pairs, tonumber, math.max, math.min
local kind, part, run_script = game.kind, game.part, game.run_script
local Region = game.kinds.region.methods

local function gauge(name, members)
  members.scripts = "OnValueChanged OnMinMaxChanged"
  local methods = kind(name, "Frame", members)
  function methods:GetMinMaxValues() return self.least or 0, self.most or 0 end
  function methods:GetValue() return self.value or self.least or 0 end
  function methods:SetValue(value)
    -- One that has no range takes no value.
    if not self.least then return end
    value = max(min(tonumber(value) or 0, self.most), self.least)
    if value == self.value then return end
    self.value = value
    run_script(self, "OnValueChanged", value, false)
  end
  function methods:SetMinMaxValues(least, most)
    least, most = tonumber(least) or 0, tonumber(most) or 0
    if least == self.least and most == self.most then return end
    self.least, self.most = min(least, most), most
    run_script(self, "OnMinMaxChanged", self.least, most)
    if self.value then methods.SetValue(self, self.value) end
  end
  return methods
end

local Slider = gauge("Slider", {
  values = "Orientation=VERTICAL ValueStep=0", flags = "SetObeyStepOnDrag/GetObeyStepOnDrag",
})
game.add_texture(game.add_switch(Slider), "ThumbTexture")

local StatusBar = gauge("StatusBar", {
  values = "Orientation=HORIZONTAL FillStyle", flags = "SetReverseFill/GetReverseFill",
})
game.add_texture(StatusBar, "StatusBarTexture")
local set_bar = StatusBar.SetStatusBarTexture

function StatusBar:SetStatusBarTexture(texture)
  set_bar(self, texture)
  return true
end

function StatusBar:SetStatusBarColor(...)
  local texture = part(self, "StatusBarTexture")
  if texture then texture.kind.methods.SetVertexColor(texture, ...) end
end

function StatusBar:GetStatusBarColor()
  return game.kinds.texture.methods.GetVertexColor(part(self, "StatusBarTexture") or {})
end

local ScrollFrame = kind("ScrollFrame", "Frame", {
  scripts = "OnHorizontalScroll OnVerticalScroll OnScrollRangeChanged",
  ignored = "UpdateScrollChildRect",
})
function ScrollFrame:GetScrollChild() return game.widget_of(part(self, "ScrollChild")) end

function ScrollFrame:SetScrollChild(given)
  local child = game.state_of(given)
  game.set_part(self, "ScrollChild", child)
  if child and not child.anchors then game.set_anchor(child, "TOPLEFT", self, "TOPLEFT", 0, 0) end
end

for axis, length in pairs({ Horizontal = Region.GetWidth, Vertical = Region.GetHeight }) do
  ScrollFrame["Get" .. axis .. "Scroll"] = function(self) return self[axis] or 0 end
  ScrollFrame["Set" .. axis .. "Scroll"] = function(self, offset)
    offset = tonumber(offset) or 0
    if offset == (self[axis] or 0) then return end
    self[axis] = offset
    run_script(self, "On" .. axis .. "Scroll", offset)
  end
  ScrollFrame["Get" .. axis .. "ScrollRange"] = function(self)
    local child = part(self, "ScrollChild")
    return child and max(length(child) - length(self), 0) or 0
  end
end

local Cooldown = kind("Cooldown", "Frame", {
  scripts = "OnCooldownDone",
  flags = "SetReverse/GetReverse SetDrawEdge/GetDrawEdge SetDrawSwipe/GetDrawSwipe=true SetDrawBling/GetDrawBling=true",
  ignored = "SetHideCountdownNumbers SetSwipeColor SetSwipeTexture",
})
function Cooldown:SetCooldown(start, duration)
  self.start, self.duration = tonumber(start or 0), tonumber(duration or 0)
end
function Cooldown:Clear() self.start, self.duration = nil, nil end
function Cooldown:GetCooldownTimes() return 1000 * (self.start or 0), 1000 * (self.duration or 0) end
function Cooldown:GetCooldownDuration() return 1000 * (self.duration or 0) end

local ColorSelect = kind("ColorSelect", "Frame", { scripts = "OnColorSelect", values = "ColorRGB=1,1,1 ColorAlpha=1" })
for name in ("Wheel WheelThumb Value ValueThumb Alpha AlphaThumb"):gmatch("%S+") do
  game.add_texture(ColorSelect, "Color" .. name .. "Texture")
end
