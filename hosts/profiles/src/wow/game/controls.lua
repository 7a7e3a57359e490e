-- The other kinds of frame: those for text, tooltips, models and maps.
local game = ...
local _G, pairs, rawget, tonumber, tostring, upper = _G, pairs, rawget, tonumber, tostring, string.upper
local kind, run_script, state_of = game.kind, game.run_script, game.state_of
local Region, FontString = game.kinds.region.methods, game.kinds.fontstring.methods

local EditBox = game.add_font(game.add_switch(kind("EditBox", "Frame", {
  scripts = [[OnTextChanged OnTextSet OnEnterPressed OnEscapePressed OnSpacePressed OnTabPressed OnArrowPressed
    OnEditFocusGained OnEditFocusLost OnCursorChanged OnCharComposition OnInputLanguageChanged]],
  values = "MaxLetters=0 MaxBytes=0 TextInsets=0,0,0,0 CursorPosition=0 HistoryLines=0",
  flags = "SetAutoFocus/IsAutoFocus=true SetMultiLine/IsMultiLine SetNumeric/IsNumeric",
  ignored = "HighlightText SetCountInvisibleLetters AddHistoryLine SetAltArrowKeyMode",
})))

function EditBox:GetText() return self.text or "" end
function EditBox:GetNumber() return tonumber(self.text or "") or 0 end
function EditBox:GetNumLetters() return _G.strlenutf8(self.text or "") end

function EditBox:SetText(text)
  text = tostring(text or "")
  if text == (self.text or "") then return end
  self.text = text
  run_script(self, "OnTextSet")
  -- As in the game, this waits for the box to be drawn.
  if self.is_changed then return end
  self.is_changed = true
  game.after(0, function()
    self.is_changed = false
    if self.is_visible then run_script(self, "OnTextChanged", false) end
  end)
end
EditBox.SetNumber = EditBox.SetText
function EditBox:Insert(text) EditBox.SetText(self, (self.text or "") .. tostring(text or "")) end

local focus
function EditBox:HasFocus() return focus == self end
function game.api.GetCurrentKeyBoardFocus() return game.widget_of(focus) end

function EditBox:ClearFocus()
  if focus ~= self then return end
  focus = nil
  run_script(self, "OnEditFocusLost")
end

function EditBox:SetFocus()
  if focus == self then return end
  if focus then EditBox.ClearFocus(focus) end
  focus = self
  run_script(self, "OnEditFocusGained")
end

game.add_font(kind("MessageFrame", "Frame", {
  values = "InsertMode=BOTTOM", flags = "SetFading/GetFading=true", ignored = "AddMessage Clear",
}))
kind("SimpleHTML", "Frame", {
  ignored = "SetText SetFont SetFontObject SetTextColor SetJustifyH SetJustifyV SetSpacing",
})

local Tooltip = kind("GameTooltip", "Frame", {
  scripts = "OnTooltipCleared OnTooltipSetDefaultAnchor OnTooltipSetFrameStack OnTooltipAddMoney",
  values = "MinimumWidth=0 Padding=0,0,0,0",
  ignored = "AddTexture AddAtlas AddFontStrings SetHyperlink",
})
-- Before its lines came from data, a tooltip had a script for each kind of thing.
if game.family == "Classic" then
  for name in ("Item Spell Unit Quest Achievement EquipmentSet"):gmatch("%S+") do
    game.kinds.gametooltip.scripts[("OnTooltipSet" .. name):lower()] = "OnTooltipSet" .. name
  end
end

local ANCHORS = {}
for name in ([[TOP BOTTOM LEFT RIGHT TOPLEFT TOPRIGHT BOTTOMLEFT BOTTOMRIGHT CURSOR CURSOR_LEFT CURSOR_RIGHT NONE
  PRESERVE]]):gmatch("%S+") do
  ANCHORS["ANCHOR_" .. name] = true
end

-- The text on one side of a line. Its template has the first few, and the rest are made under names like theirs.
local function line_text(tooltip, side, number)
  local key = "Text" .. side .. number
  tooltip[key] = tooltip[key]
    or state_of(rawget(tooltip.widget, key) or tooltip.name and rawget(_G, tooltip.name .. key))
    or game.new("FontString", tooltip.name and tooltip.name .. key, tooltip)
  if not FontString.GetFont(tooltip[key]) then FontString.SetFont(tooltip[key], [[Fonts\FRIZQT__.TTF]], 12) end
  return tooltip[key]
end

function Tooltip:NumLines() return self.lines or 0 end
function Tooltip:GetLeftLine(number) return line_text(self, "Left", number).widget end
function Tooltip:GetRightLine(number) return line_text(self, "Right", number).widget end

function Tooltip:AddDoubleLine(left, right)
  self.lines = (self.lines or 0) + 1
  game.set_text(line_text(self, "Left", self.lines), left)
  game.set_text(line_text(self, "Right", self.lines), right)
end
function Tooltip:AddLine(text) Tooltip.AddDoubleLine(self, text) end

function Tooltip:ClearLines()
  if not self.lines then return end
  for number = 1, self.lines do
    line_text(self, "Left", number).text, line_text(self, "Right", number).text = nil, nil
  end
  self.lines = nil
  run_script(self, "OnTooltipCleared")
end

function Tooltip:SetText(text)
  Tooltip.ClearLines(self)
  Tooltip.AddLine(self, text)
  if self.owner then Region.Show(self) end
end

function Tooltip:SetAnchorType(anchor)
  self.anchor = ANCHORS[upper(tostring(anchor))] and upper(anchor) or "ANCHOR_LEFT"
end
function Tooltip:GetAnchorType() return self.anchor or "ANCHOR_LEFT" end
function Tooltip:GetOwner() return game.widget_of(self.owner) end
function Tooltip:IsOwned(owner) return self.owner ~= nil and self.owner == state_of(owner) end

function Tooltip:SetOwner(owner, anchor)
  self.owner = state_of(owner) or game.fail(self, "SetOwner", "Usage: (frame)")
  Tooltip.SetAnchorType(self, anchor)
  Tooltip.ClearLines(self)
end

function Tooltip:Hide()
  Region.Hide(self)
  self.owner = nil
end

kind("Model", "Frame", { scripts = "OnAnimFinished OnAnimStarted OnModelLoaded" })
kind("ModelFFX", "Model", {})
kind("PlayerModel", "Model", {})
kind("CinematicModel", "PlayerModel", { scripts = "OnPanFinished" })
kind("DressUpModel", "PlayerModel", { scripts = "OnDressModel" })
kind("TabardModel", "PlayerModel", {})
kind("Actor", "ScriptObject", {
  list = "actors",
  scripts = "OnUpdate OnAnimFinished OnModelCleared OnModelLoaded OnModelLoading",
  flags = "SetShown/IsShown=true",
})

local ModelScene = kind("ModelScene", "Frame", { scripts = "OnDressModel", values = "ViewInsets=0,0,0,0" })
function ModelScene:CreateActor(name, templates) return game.create("Actor", name, self, templates).widget end
function ModelScene:GetNumActors() return #(self.actors or "") end
function ModelScene:GetActorAtIndex(index) return game.widget_of(self.actors and self.actors[index]) end

local BROWSER = [[OnButtonUpdate OnEditFocusGained OnEditFocusLost OnError OnEscapePressed OnExternalLink
  OnRequestNewSize]]
for name, scripts in pairs({
  ArchaeologyDigSiteFrame = "", Browser = BROWSER, Checkout = BROWSER, FogOfWarFrame = "OnUiMapChanged", MapScene = "",
  Minimap = "", MovieFrame = "OnMovieFinished OnMovieShowSubtitle OnMovieHideSubtitle", OffScreenFrame = "",
  QuestPOIFrame = "", ScenarioPOIFrame = "", UnitPositionFrame = "",
}) do
  kind(name, "Frame", { scripts = scripts })
end
