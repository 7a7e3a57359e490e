-- `print`, slash commands, and messages between add-ons.
local game = ...
local _G, assert, error, loadstring, pairs, pcall, rawget = _G, assert, error, loadstring, pairs, pcall, rawget
local select, tostring, type = select, tostring, type
local concat, upper, securecall, write_line = table.concat, string.upper, _G.securecallfunction, game.write_line

-- Text goes to the default chat frame, which a script may replace, even by one that calls `print`.
local is_forwarding = false
local function add_message(text) _G.DEFAULT_CHAT_FRAME:AddMessage(text) end

local function forward(text)
  if is_forwarding or not rawget(_G, "DEFAULT_CHAT_FRAME") then return write_line(tostring(text)) end
  is_forwarding = true
  local succeeded, problem = pcall(add_message, text)
  is_forwarding = false
  if not succeeded then error(problem, 0) end
end
game.forward_to_chat = forward

local function print_handler(...)
  local texts = { ... }
  for index = 1, select("#", ...) do texts[index] = tostring(texts[index]) end
  forward(concat(texts, " "))
end

function _G.print(...) securecall(print_handler, ...) end
function _G.getprinthandler() return print_handler end
function _G.setprinthandler(handler) print_handler = handler end

function game.api.RunScript(code) assert(loadstring(code))() end

local function find_command(command)
  for name, handler in pairs(_G.SlashCmdList or {}) do
    local number = 1
    while rawget(_G, "SLASH_" .. name .. number) do
      if upper(_G["SLASH_" .. name .. number]) == command then return handler end
      number = number + 1
    end
  end
  return (_G.hash_SlashCmdList or {})[command]
end

function game.driver.Command(line)
  local command, rest = tostring(line):match("^%s*(/%S+)%s*(.-)%s*$")
  local handler = command and find_command(upper(command))
  if not handler then error("no such command: " .. tostring(command or line), 2) end
  securecall(handler, rest, rawget(_G, "ChatFrame1EditBox"))
end

-- Defines `namespace[name]`, which gives way to a stub under the global name that the game once had for it.
local function define(namespace, name, old_name, default)
  local is_in_stub = false
  local function leave(succeeded, ...)
    is_in_stub = false
    if not succeeded then error((...), 0) end
    return ...
  end
  game.namespace(namespace)[name] = function(...)
    -- With the game's own code, that name is the game's.
    local stub = not is_in_stub and not game.has_interface and rawget(_G, old_name)
    if type(stub) ~= "function" then return default(...) end
    is_in_stub = true
    return leave(pcall(stub, ...))
  end
end

local results = { Success = 0, InvalidPrefix = 1, InvalidMessage = 2, AddonMessageThrottle = 3, InvalidChatType = 4,
  NotInGroup = 5, TargetRequired = 6, InvalidChannel = 7, ChannelThrottle = 8, GeneralError = 9 }
game.published_namespace("Enum").SendAddonMessageResult = {}
for name, number in pairs(results) do _G.Enum.SendAddonMessageResult[name] = number end
local prefixes = {}

local function is_text(value, longest) return type(value) == "string" and #value <= longest end

define("C_ChatInfo", "RegisterAddonMessagePrefix", "RegisterAddonMessagePrefix", function(prefix)
  if not is_text(prefix, 16) or prefix == "" then return 2 end
  local was_known = prefixes[prefix]
  prefixes[prefix] = true
  return was_known and 1 or 0
end)
function game.api.C_ChatInfo.IsAddonMessagePrefixRegistered(prefix) return prefixes[prefix] or false end

-- The player is the only one to get a message, as a member of any channel or as the target of a whisper.
for name, event in pairs({ SendAddonMessage = "CHAT_MSG_ADDON", SendAddonMessageLogged = "CHAT_MSG_ADDON_LOGGED" }) do
  define("C_ChatInfo", name, name, function(prefix, text, channel, target)
    channel = upper(channel or "PARTY")
    if not is_text(prefix, 16) or prefix == "" then return results.InvalidPrefix end
    if not is_text(text, 255) then return results.InvalidMessage end
    if channel == "WHISPER" and not target then return results.TargetRequired end
    if prefixes[prefix] and (channel ~= "WHISPER" or target == game.name or target == game.full_name) then
      game.queue(event, prefix, text, channel, game.full_name, target or "", 0, 0, "", 0)
    end
    return results.Success
  end)
end

define("C_ChatInfo", "SendChatMessage", "SendChatMessage", function(text, channel)
  channel = upper(channel or "SAY")
  write_line("[" .. channel .. "] " .. text)
  game.queue("CHAT_MSG_" .. (channel == "WHISPER" and "WHISPER_INFORM" or channel), text, game.full_name)
end)
define("C_BattleNet", "SendGameData", "BNSendGameData", function() return results.Success end)
