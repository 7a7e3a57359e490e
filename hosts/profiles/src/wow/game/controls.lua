-- The special kinds of frame.
local game = ...
local _G, pairs, tonumber, tostring = _G, pairs, tonumber, tostring
local kind, run_script, states = game.kind, game.run_script, game.states

-- Gives a kind a part that is made when it is first set or asked for.
local function add_part(methods, name, kind_of_part)
  local function get(self)
    states[self][name] = states[self][name] or game.new(kind_of_part, nil, self)
    return states[self][name]
  end
  methods["Get" .. name] = get
  methods["Set" .. name] = function(self, part)
    if states[part] then states[self][name] = part else get(self):SetTexture(part) end
  end
end

local function add_switch(methods)
  function methods:Enable() states[self].is_disabled = false end
  function methods:Disable() states[self].is_disabled = true end
  function methods:SetEnabled(is_enabled) states[self].is_disabled = not is_enabled end
  function methods:IsEnabled() return not states[self].is_disabled end
  return methods
end

local Button = add_switch(game.add_text(kind("Button", "Frame", {
  values = "NormalFontObject HighlightFontObject DisabledFontObject ButtonState=NORMAL PushedTextOffset=0,0",
  ignored = [[RegisterForClicks LockHighlight UnlockHighlight SetMotionScriptsWhileDisabled SetNormalAtlas
    SetPushedAtlas SetHighlightAtlas ClearNormalTexture ClearHighlightTexture]],
})))
for name in ("Normal Pushed Highlight Disabled"):gmatch("%S+") do add_part(Button, name .. "Texture", "Texture") end
add_part(Button, "FontString", "FontString")

function Button:Click(button, is_down)
  local state = states[self]
  if state.is_disabled then return end
  if state.kind.ancestry.checkbutton then state.GetChecked = not state.GetChecked end
  for _, script in pairs({ "PreClick", "OnClick", "PostClick" }) do
    run_script(self, script, button or "LeftButton", is_down or false)
  end
end

local CheckButton = kind("CheckButton", "Button", { flags = "SetChecked/GetChecked" })
add_part(CheckButton, "CheckedTexture", "Texture")
add_part(CheckButton, "DisabledCheckedTexture", "Texture")

local EditBox = add_switch(kind("EditBox", "Frame", {
  values = game.FONT_VALUES .. "MaxLetters=0 MaxBytes=0 TextInsets=0,0,0,0 CursorPosition=0 HistoryLines=0",
  flags = "SetAutoFocus/IsAutoFocus=true SetMultiLine/IsMultiLine SetNumeric/IsNumeric",
  ignored = "HighlightText SetCountInvisibleLetters AddHistoryLine SetAltArrowKeyMode",
}))
local function set_text(box, text)
  states[box].text = tostring(text or "")
  run_script(box, "OnTextChanged", false)
end
EditBox.SetText, EditBox.SetNumber = set_text, set_text
function EditBox:Insert(text) set_text(self, (states[self].text or "") .. text) end
function EditBox:GetText() return states[self].text or "" end
function EditBox:GetNumber() return tonumber(states[self].text or "") or 0 end
function EditBox:SetFocus() states[self].has_focus = true end
function EditBox:ClearFocus() states[self].has_focus = false end
function EditBox:HasFocus() return states[self].has_focus or false end

local function gauge(name, members)
  members.values = "MinMaxValues=0,0 " .. members.values
  local methods = kind(name, "Frame", members)
  local range = methods.GetMinMaxValues
  function methods:GetValue() return states[self].value or range(self) end
  function methods:SetValue(value)
    local least, most = range(self)
    value = value < least and least or value > most and most or value
    if value == states[self].value then return end
    states[self].value = value
    run_script(self, "OnValueChanged", value)
  end
  return methods
end
local Slider = gauge("Slider", { values = "Orientation=VERTICAL ValueStep=0 ObeyStepOnDrag" })
add_part(add_switch(Slider), "ThumbTexture", "Texture")
local StatusBar = gauge("StatusBar", { values = "Orientation=HORIZONTAL StatusBarColor=1,1,1,1 ReverseFill FillStyle" })
add_part(StatusBar, "StatusBarTexture", "Texture")

local ScrollFrame = kind("ScrollFrame", "Frame", {
  values = "ScrollChild HorizontalScroll=0 VerticalScroll=0",
  ignored = "UpdateScrollChildRect",
})
function ScrollFrame.GetVerticalScrollRange() return 0 end

kind("GameTooltip", "Frame", {
  values = "Owner",
  ignored = "SetText AddLine AddDoubleLine AddTexture ClearLines SetHyperlink SetMinimumWidth SetPadding",
})
game.new("GameTooltip", "GameTooltip", _G.UIParent):Hide()

kind("Cooldown", "Frame", {
  values = "Reverse DrawEdge DrawSwipe DrawBling",
  ignored = "SetCooldown SetHideCountdownNumbers SetSwipeColor SetSwipeTexture Clear",
})
for _, name in pairs({ "MessageFrame", "ScrollingMessageFrame" }) do
  kind(name, "Frame", { values = game.FONT_VALUES .. "MaxLines=0 Fading InsertMode", ignored = "AddMessage Clear" })
end
for name in ("ColorSelect EventFrame Model ModelScene PlayerModel DressUpModel SimpleHTML Minimap"):gmatch("%S+") do
  kind(name, "Frame", {})
end
for name in ("DropdownButton EventButton ItemButton"):gmatch("%S+") do kind(name, "Button", {}) end
