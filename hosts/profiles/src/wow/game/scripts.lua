-- The script handlers of widgets.
local game = ...
local tostring, type, lower, securecall = tostring, type, string.lower, _G.securecallfunction
local call_as, fail, taint = game.call_as, game.fail, game.taint

-- An intrinsic's handlers run before and after the one that scripts set.
local BEFORE, OWN, AFTER = 0, 1, 2
game.BEFORE, game.OWN, game.AFTER = BEFORE, OWN, AFTER

-- `state.scripts[name]` has a handler and its taint for each of those.
local function run_script(state, name, ...)
  local handlers = state.scripts[name]
  if not handlers then return end
  for binding = BEFORE, AFTER do
    local handler = handlers[binding]
    if handler then call_as(handler.taint or taint(), handler.body, state.widget, ...) end
  end
end
game.run_script = run_script

function game.has_script(state, name)
  local handlers = state.scripts[name]
  return handlers and (handlers[BEFORE] or handlers[OWN] or handlers[AFTER]) and true or false
end

function game.get_script(state, name, binding)
  local handler = state.scripts[name] and state.scripts[name][binding or OWN]
  return handler and handler.body
end

local function set_script(state, name, body, binding, own_taint)
  state.scripts[name] = state.scripts[name] or {}
  state.scripts[name][binding or OWN] = body and { body = body, taint = own_taint } or nil
  if name == "OnUpdate" then game.updating:set(state, state.is_visible and game.has_script(state, name)) end
  if name == "OnSizeChanged" then game.watch_size(state, game.has_script(state, name)) end
end
game.set_script = set_script

local function known_name(state, method, name)
  return state.kind.scripts[lower(tostring(name))]
    or fail(state, method, 'Doesn\'t have a "' .. tostring(name) .. '" script')
end

local Scripted = game.kind("ScriptObject", "Object", { scripts = "OnLoad" })

function Scripted:SetScript(name, body)
  if type(name) ~= "string" or body ~= nil and type(body) ~= "function" then
    fail(self, "SetScript", 'Usage: ("frameScriptTypeName", function)')
  end
  set_script(self, known_name(self, "SetScript", name), body, OWN, taint())
end

function Scripted:HookScript(name, hook, binding)
  if type(hook) ~= "function" then
    fail(self, "HookScript", 'Usage: ("frameScriptTypeName", function [, bindingType])')
  end
  name, binding = known_name(self, "HookScript", name), (binding == BEFORE or binding == AFTER) and binding or OWN
  local original, hook_taint = self.scripts[name] and self.scripts[name][binding], taint()
  if not original then
    set_script(self, name, hook, binding, hook_taint)
    return true
  end
  local function both(...)
    securecall(original.body, ...)
    call_as(hook_taint or taint(), hook, ...)
  end
  set_script(self, name, both, binding, original.taint)
  return true
end

function Scripted:GetScript(name, binding)
  return (game.get_script(self, known_name(self, "GetScript", name), binding))
end
function Scripted:HasScript(name) return self.kind.scripts[lower(tostring(name))] ~= nil end
