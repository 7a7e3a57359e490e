-- Stand-ins for the frames, fonts and tables that the game's own interface code makes.
local game = ...
local _G, pairs, rawget, tostring, kind, new = _G, pairs, rawget, tostring, game.kind, game.new

game.published_namespace("Constants")
_G.STANDARD_TEXT_FONT = [[Fonts\FRIZQT__.TTF]]
_G.ACCEPT, _G.CANCEL, _G.CLOSE, _G.OKAY, _G.YES, _G.NO = "Accept", "Cancel", "Close", "Okay", "Yes", "No"
_G.StaticPopupDialogs, _G.UISpecialFrames = {}, {}

-- Any frame may have been meant to inherit BackdropTemplate.
for _, frame in pairs(game.kinds) do
  if frame.ancestry.frame then
    game.keep(frame.methods, "Backdrop BackdropColor=1,1,1,1 BackdropBorderColor=1,1,1,1")
  end
end
kind("ScrollingMessageFrame", "MessageFrame", { values = "MaxLines=0" })
kind("EventFrame", "Frame", {})
for name in ("DropdownButton EventButton ItemButton"):gmatch("%S+") do kind(name, "Button", {}) end

for name in ([[GameFontNormal GameFontNormalSmall GameFontNormalLarge GameFontNormalHuge GameFontHighlight
  GameFontHighlightSmall GameFontHighlightLarge GameFontDisable GameFontDisableSmall ChatFontNormal]]):gmatch("%S+") do
  game.kinds.font.methods.SetFont(game.named_font(name), _G.STANDARD_TEXT_FONT, 12, "")
end

local parent = new("Frame", "UIParent")
for _, screen in pairs({ parent, new("Frame", "WorldFrame") }) do screen.kind.methods.SetAllPoints(screen) end
game.kinds.frame.methods.Hide(new("GameTooltip", "GameTooltip", parent))

-- Every window shows in the default one.
local windows = {}
local function show(_, text)
  if windows[rawget(_G, "DEFAULT_CHAT_FRAME") or false] then
    game.write_line(tostring(text))
  else
    game.forward_to_chat(text)
  end
end

_G.NUM_CHAT_WINDOWS = 10
for number = 1, _G.NUM_CHAT_WINDOWS do
  local frame = new("ScrollingMessageFrame", "ChatFrame" .. number, parent)
  frame.widget.editBox = new("EditBox", "$parentEditBox", frame).widget
  frame.widget.AddMessage, windows[frame.widget] = show, true
end
_G.DEFAULT_CHAT_FRAME, _G.SELECTED_CHAT_FRAME = _G.ChatFrame1, _G.ChatFrame1

-- No chat box is ever open.
for _, name in pairs({ "GetActiveWindow", "InsertLink" }) do
  game.published_namespace("ChatFrameUtil")[name] = function() end
  _G["ChatEdit_" .. name] = _G.ChatFrameUtil[name]
end
function _G.ChatEdit_CustomTabPressed() end

function _G.IsSecureCmd() end
_G.SlashCmdList, _G.hash_SlashCmdList = { SCRIPT = game.api.RunScript }, {}
_G.SLASH_SCRIPT1, _G.SLASH_SCRIPT2 = "/script", "/run"
