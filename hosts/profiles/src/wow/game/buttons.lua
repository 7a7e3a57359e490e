-- Buttons.
local game = ...
local ipairs, pairs, tostring, upper = ipairs, pairs, tostring, string.upper
local kind, part, run_script, state_of = game.kind, game.part, game.run_script, game.state_of
local Region, FontString = game.kinds.region.methods, game.kinds.fontstring.methods

-- Gives a kind a switch. `changed` is called after each change.
function game.add_switch(methods, changed)
  function methods:SetEnabled(is_enabled)
    if (not is_enabled) == (self.is_disabled or false) then return end
    self.is_disabled = not is_enabled
    if changed then changed(self) end
    run_script(self, is_enabled and "OnEnable" or "OnDisable")
  end
  function methods:Enable() methods.SetEnabled(self, true) end
  function methods:Disable() methods.SetEnabled(self, false) end
  function methods:IsEnabled() return not self.is_disabled end
  return methods
end

local Button = kind("Button", "Frame", {
  scripts = "OnClick PreClick PostClick OnDoubleClick",
  values = "PushedTextOffset=0,0",
  flags = "SetMotionScriptsWhileDisabled/GetMotionScriptsWhileDisabled",
  ignored = "RegisterForClicks LockHighlight UnlockHighlight",
})

function Button:GetButtonState() return self.is_disabled and "DISABLED" or self.is_pushed and "PUSHED" or "NORMAL" end

-- Each state has a texture, which is shown in that state alone.
local function show_state(button)
  if button.is_disabled then button.is_pushed = false end
  for _, name in ipairs({ "Normal", "Pushed", "Disabled" }) do
    local texture = part(button, name .. "Texture")
    if texture then Region.SetShown(texture, upper(name) == Button.GetButtonState(button)) end
  end
end
game.add_switch(Button, show_state)

function Button:SetButtonState(given)
  local name = upper(tostring(given))
  if name ~= "NORMAL" and name ~= "PUSHED" and name ~= "DISABLED" then
    game.fail(self, "SetButtonState", "Unknown button state " .. tostring(given))
  end
  Button.SetEnabled(self, name ~= "DISABLED")
  self.is_pushed = name == "PUSHED"
  show_state(self)
end

local function highlight(_, texture)
  texture.kind.methods.SetDrawLayer(texture, "HIGHLIGHT")
  Region.Show(texture)
end

for name, placed in pairs({ Normal = show_state, Pushed = show_state, Disabled = show_state, Highlight = highlight }) do
  Button["Set" .. name .. "Atlas"] = game.add_texture(Button, name .. "Texture", placed)
  Button["Clear" .. name .. "Texture"] = function(self) game.set_part(self, name .. "Texture", nil) end
end

local function style_label(button)
  local label = part(button, "FontString")
  if label and button.NormalFont then FontString.SetFontObject(label, button.NormalFont.widget) end
end

for _, name in ipairs({ "Normal", "Highlight", "Disabled" }) do
  Button["Get" .. name .. "FontObject"] = function(self) return game.widget_of(self[name .. "Font"]) end
  Button["Set" .. name .. "FontObject"] = function(self, font)
    self[name .. "Font"] = game.find_font(font)
    if name == "Normal" then style_label(self) end
  end
end

function Button:GetFontString() return game.widget_of(part(self, "FontString")) end

function Button:SetFontString(given)
  local label = state_of(given)
  game.set_part(self, "FontString", label)
  if label and not label.anchors then game.set_anchor(label, "CENTER", self, "CENTER", 0, 0) end
  if label and not label.font_object then style_label(self) end
end

function Button:SetText(text)
  if not part(self, "FontString") then
    if not text then return end
    Button.SetFontString(self, game.new("FontString", nil, self).widget)
    game.assume_font(part(self, "FontString"))
  end
  game.set_text(part(self, "FontString"), text)
end
function Button:SetFormattedText(...) Button.SetText(self, game.formatted(...)) end

for name, measure in pairs({ GetTextWidth = FontString.GetStringWidth, GetTextHeight = FontString.GetStringHeight }) do
  Button[name] = function(self) return part(self, "FontString") and measure(part(self, "FontString")) or 0 end
end
function Button:GetText() return part(self, "FontString") and part(self, "FontString").text end

function Button:Click(mouse_button, is_down)
  if self.is_disabled or self.is_clicking then return end
  if self.kind.ancestry.checkbutton then self.is_checked = not self.is_checked end
  self.is_clicking = true
  for _, script in ipairs({ "PreClick", "OnClick", "PostClick" }) do
    run_script(self, script, mouse_button or "LeftButton", is_down or false)
  end
  self.is_clicking = false
end

local CheckButton = kind("CheckButton", "Button", {})
function CheckButton:SetChecked(is_checked) self.is_checked = is_checked and true or false end
function CheckButton:GetChecked() return self.is_checked or false end
game.add_texture(CheckButton, "CheckedTexture")
game.add_texture(CheckButton, "DisabledCheckedTexture")
