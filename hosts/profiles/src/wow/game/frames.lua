-- Frames, and the textures, text and animations that they hold.
local game = ...
local _G, error, pairs, select, tostring, type, unpack = _G, error, pairs, select, tostring, type, unpack
local format, lower, kind, states = string.format, string.lower, game.kind, game.states

kind("Texture", "Region", {
  values = "Texture Atlas BlendMode=BLEND TexCoord=0,0,0,1,1,0,1,1 Rotation=0 Desaturation=0",
  flags = "SetDesaturated/IsDesaturated SetHorizTile/GetHorizTile SetVertTile/GetVertTile",
  ignored = [[SetColorTexture SetGradient SetMask AddMaskTexture RemoveMaskTexture SetSnapToPixelGrid
    SetTexelSnappingBias SetVertexOffset]],
})
kind("MaskTexture", "Texture", {})
kind("Line", "Texture", { values = "Thickness=1 StartPoint EndPoint" })

game.FONT_VALUES = [[Font=Fonts\FRIZQT__.TTF,12 FontObject TextColor=1,1,1,1 ShadowColor=0,0,0,0 ShadowOffset=0,0
  JustifyH=CENTER JustifyV=MIDDLE Spacing=0 IndentedWordWrap ]]
kind("Font", "Object", { values = game.FONT_VALUES, ignored = "CopyFontObject" })
function _G.CreateFont(name) return game.new("Font", name) end
for name in ([[GameFontNormal GameFontNormalSmall GameFontNormalLarge GameFontNormalHuge GameFontHighlight
  GameFontHighlightSmall GameFontHighlightLarge GameFontDisable GameFontDisableSmall ChatFontNormal]]):gmatch("%S+") do
  game.new("Font", name)
end
_G.STANDARD_TEXT_FONT = [[Fonts\FRIZQT__.TTF]]

-- Gives a kind a text, which measures as if each byte were equally wide.
function game.add_text(methods)
  function methods:SetText(text) states[self].text = text ~= nil and tostring(text) or nil end
  function methods:SetFormattedText(...) states[self].text = format(...) end
  function methods:GetText() return states[self].text end
  function methods:GetStringWidth() return 6 * #(states[self].text or "") end
  function methods:GetStringHeight() return states[self].text and 12 or 0 end
  methods.GetTextWidth, methods.GetTextHeight = methods.GetStringWidth, methods.GetStringHeight
  return methods
end
game.add_text(kind("FontString", "Region", {
  values = game.FONT_VALUES .. "MaxLines=0",
  flags = "SetWordWrap/CanWordWrap=true SetNonSpaceWrap/CanNonSpaceWrap",
  ignored = "SetTextHeight",
}))

kind("Animation", "Object", {
  values = "Duration=0 Order=1 StartDelay=0 EndDelay=0 Smoothing=NONE FromAlpha=0 ToAlpha=0 Offset=0,0 Degrees=0",
  ignored = "SetTarget SetScale SetScaleFrom SetScaleTo SetOrigin SetChildKey Play Stop",
})
local AnimationGroup = kind("AnimationGroup", "Object", {
  values = "Looping=NONE",
  ignored = "SetToFinalAlpha Play Pause Stop Finish Restart",
})
function AnimationGroup:CreateAnimation(_, name, templates) return game.new("Animation", name, self, templates) end
function AnimationGroup.IsPlaying() return false end

local Frame = kind("Frame", "Region", {
  values = [[ID=0 FrameLevel=0 FrameStrata=MEDIUM Backdrop BackdropColor=1,1,1,1 BackdropBorderColor=1,1,1,1
    HitRectInsets=0,0,0,0 ClampRectInsets=0,0,0,0 ResizeBounds=0,0,0,0 PropagateKeyboardInput]],
  flags = [[SetMovable/IsMovable SetResizable/IsResizable SetToplevel/IsToplevel SetUserPlaced/IsUserPlaced
    SetClampedToScreen/IsClampedToScreen EnableKeyboard/IsKeyboardEnabled SetClipsChildren/DoesClipChildren]],
  ignored = [[RegisterForDrag StartMoving StartSizing StopMovingOrSizing Raise Lower SetFixedFrameStrata
    SetFixedFrameLevel SetDontSavePosition SetHyperlinksEnabled EnableGamePadButton SetFlattensRenderLayers]],
})

local function register(frame, event, units)
  if type(event) ~= "string" then error('Usage: frame:RegisterEvent("event")', 3) end
  local state = states[frame]
  state.events, state.units = state.events or {}, state.units or {}
  local is_new = not state.events[event]
  state.events[event], state.units[event] = true, units
  game.listen(frame, event, true)
  return is_new
end

local function unregister(frame, event)
  local was_registered = states[frame].events and states[frame].events[event] or false
  if was_registered then
    states[frame].events[event] = nil
    game.listen(frame, event, false)
  end
  return was_registered
end

function Frame:RegisterEvent(event) return (register(self, event)) end
Frame.UnregisterEvent = unregister

function Frame:RegisterUnitEvent(event, ...)
  local units = {}
  for _, unit in pairs({ ... }) do units[unit] = true end
  return (register(self, event, ... and units))
end

function Frame:RegisterAllEvents()
  states[self].has_all_events = true
  game.listen(self, nil, true)
end

function Frame:UnregisterAllEvents()
  for event in pairs(states[self].events or {}) do unregister(self, event) end
  states[self].has_all_events = false
  game.listen(self, nil, false)
end

function Frame:IsEventRegistered(event) return states[self].events and states[self].events[event] or false end

function Frame:SetAttribute(name, value)
  states[self].attributes = states[self].attributes or {}
  states[self].attributes[lower(name)] = value
  game.run_script(self, "OnAttributeChanged", lower(name), value)
end

function Frame:GetAttribute(name) return states[self].attributes and states[self].attributes[lower(name)] end

for _, name in pairs({ "Texture", "MaskTexture", "Line", "FontString" }) do
  Frame["Create" .. name] = function(self, own_name, _, templates) return game.new(name, own_name, self, templates) end
end

local function children(frame, ancestor, unless)
  local list = {}
  for _, child in pairs(states[frame].children) do
    local ancestry = states[child].kind.ancestry
    list[#list + 1] = ancestry[ancestor] and not ancestry[unless] and child or nil
  end
  return unpack(list)
end
function Frame:GetChildren() return children(self, "frame", "") end
function Frame:GetRegions() return children(self, "region", "frame") end
function Frame:GetNumChildren() return select("#", children(self, "frame", "")) end
function Frame:GetNumRegions() return select("#", children(self, "region", "frame")) end

function _G.CreateFrame(name_of_kind, name, parent, templates, id)
  local chosen = type(name_of_kind) == "string" and game.kinds[lower(name_of_kind)]
  if not (chosen and chosen.ancestry.frame) then
    error(format("CreateFrame: Unknown frame type '%s'", tostring(name_of_kind)), 2)
  end
  local frame = game.new(name_of_kind, name and tostring(name), parent, templates)
  states[frame].ID = id and { id, count = 1 } or states[frame].ID
  return frame
end

game.new("Frame", "UIParent"):SetSize(1920, 1080)
game.new("Frame", "WorldFrame"):SetSize(1920, 1080)
function _G.GetScreenWidth() return 1920 end
function _G.GetScreenHeight() return 1080 end
