-- Animations. They take their time and run their scripts, but move nothing.
local game = ...
local _G, ipairs, pairs, rawget, type, unpack = _G, ipairs, pairs, rawget, type, unpack
local lower, max, fail = string.lower, math.max, game.fail
local kind, run_script, state_of = game.kind, game.run_script, game.state_of

local NONE = {}
local SCRIPTS = "OnPlay OnPause OnStop OnFinished OnUpdate"

local Animation = kind("Animation", "ScriptObject", {
  list = "animations",
  scripts = SCRIPTS,
  values = "Duration=0 Order=1 StartDelay=0 EndDelay=0 Smoothing=NONE",
  ignored = "SetChildKey",
})

local Group = kind("AnimationGroup", "ScriptObject", {
  list = "groups",
  scripts = SCRIPTS .. " OnLoop",
  values = "Looping=NONE",
  flags = "SetToFinalAlpha/IsSetToFinalAlpha",
})

function Group:CreateAnimation(name_of_kind, name, templates)
  local chosen = game.kinds[lower(name_of_kind or "")]
  return game.create(chosen and chosen.ancestry.animation and chosen.name or "Animation", name, self, templates).widget
end
function Group:GetAnimations() return game.widgets_of(self.animations) end

function Group:RemoveAnimations()
  for _, animation in ipairs({ unpack(self.animations or NONE) }) do game.adopt(nil, animation) end
end

-- Those of one order play together, and the orders in turn.
function Group:GetDuration()
  local longest, total = {}, 0
  for _, animation in ipairs(self.animations or NONE) do
    local order = Animation.GetOrder(animation)
    local length = Animation.GetStartDelay(animation) + Animation.GetDuration(animation)
      + Animation.GetEndDelay(animation)
    longest[order] = max(longest[order] or 0, length)
  end
  for _, length in pairs(longest) do total = total + length end
  return total
end

local function tell_all(group, script, ...)
  for _, animation in ipairs({ unpack(group.animations or NONE) }) do run_script(animation, script, ...) end
  run_script(group, script, ...)
end

-- `group.run` stands for one stretch of playing, so the end of an earlier one has no effect.
local function finish_in(group, seconds)
  local run = { start = game.now() + seconds - Group.GetDuration(group) }
  group.run = run
  game.after(seconds, function()
    if group.run ~= run then return end
    if Group.GetLooping(group) == "NONE" or group.is_finishing then
      group.run, group.is_finishing, group.is_done = nil, false, true
      return tell_all(group, "OnFinished", false)
    end
    finish_in(group, Group.GetDuration(group))
    for _, animation in ipairs({ unpack(group.animations or NONE) }) do run_script(animation, "OnFinished", false) end
    run_script(group, "OnLoop", "FORWARD")
  end)
end

function Group:GetElapsed() return self.run and game.now() - self.run.start or self.paused_at or 0 end

function Group:Play()
  if self.run then return end
  finish_in(self, Group.GetDuration(self) - Group.GetElapsed(self))
  self.paused_at, self.is_done = nil, false
  tell_all(self, "OnPlay")
end

function Group:Pause()
  if not self.run then return end
  self.paused_at, self.run = Group.GetElapsed(self), nil
  tell_all(self, "OnPause")
end

function Group:Stop()
  if not (self.run or self.paused_at) then return end
  self.run, self.paused_at, self.is_finishing = nil, nil, false
  tell_all(self, "OnStop", true)
end

function Group:Restart()
  self.run, self.paused_at = nil, nil
  Group.Play(self)
end

-- It ends with the turn that it is in.
function Group:Finish()
  if not self.run then return end
  self.is_finishing = true
  finish_in(self, Group.GetDuration(self) * (1 - Group.GetProgress(self)))
end
function Group:SetPlaying(is_playing) (is_playing and Group.Play or Group.Stop)(self) end
function Group:IsPlaying() return self.run ~= nil end
function Group:IsPaused() return self.paused_at ~= nil end
function Group:IsDone() return self.is_done or false end

function Group:GetProgress()
  local duration = Group.GetDuration(self)
  return duration > 0 and Group.GetElapsed(self) % duration / duration or 0
end

for name in ("Play Pause Stop Restart SetPlaying IsPlaying IsPaused IsDone GetElapsed GetProgress"):gmatch("%S+") do
  Animation[name] = function(self, ...) if self.parent then return Group[name](self.parent, ...) end end
end

function Animation:GetRegionParent() return game.widget_of(self.parent and self.parent.parent) end
function Animation:GetTarget() return game.widget_of(self.target) or Animation.GetRegionParent(self) end

function Animation:SetTarget(target)
  self.target = state_of(target) or fail(self, "SetTarget", "Usage: (target)")
  return true
end

function Animation:SetParent(group)
  if type(group) == "string" then group = rawget(_G, group) end
  game.adopt(state_of(group) or fail(self, "SetParent", "Cannot set a 'nil' parent"), self)
end

kind("Alpha", "Animation", { values = "FromAlpha=0 ToAlpha=0" })
kind("Rotation", "Animation", { values = "Degrees=0 Radians=0 Origin=CENTER,0,0" })
kind("Scale", "Animation", { values = "Scale=1,1 ScaleFrom=1,1 ScaleTo=1,1 Origin=CENTER,0,0" })
kind("LineScale", "Scale", {})
kind("Translation", "Animation", { values = "Offset=0,0" })
kind("LineTranslation", "Translation", {})
kind("TextureCoordTranslation", "Animation", { values = "Offset=0,0" })
kind("FlipBook", "Animation", {})
kind("VertexColor", "Animation", {})
kind("ControlPoint", "Object", { list = "control_points", values = "Offset=0,0 Order=1" })

local Path = kind("Path", "Animation", {})
function Path:CreateControlPoint(name, templates) return game.create("ControlPoint", name, self, templates).widget end
function Path:GetControlPoints() return game.widgets_of(self.control_points) end
