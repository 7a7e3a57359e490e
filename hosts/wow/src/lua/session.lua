-- Running the files of add-ons, logging in and out, and the tests of a script.
local game = ...
local _G, error, ipairs, next, pairs, rawget, rawset = _G, error, ipairs, next, pairs, rawget, rawset
local setfenv, tostring, type = setfenv, tostring, type
local call_as, fire, advance = game.call_as, game.fire, game.driver.AdvanceTime

local function raise(message) error(message, 0) end

-- Reports an error that stops nothing.
function game.complain(context, message) call_as(context.taint, raise, message) end

local private_tables = {}
function game.private_table(addon) return private_tables[addon] end

-- All that the code of one file needs. `game.secure_globals` exists once the game's code is there to use it.
function game.context(addon, source, is_of_game, is_secure)
  private_tables[addon] = private_tables[addon] or {}
  game.own_sources[source] = is_of_game or nil
  return {
    addon = addon, source = source, taint = not is_of_game and addon or nil,
    globals = is_secure and game.secure_globals or _G,
  }
end

function game.run_chunk(context, chunk, problem)
  if not chunk then return game.complain(context, problem) end
  call_as(context.taint, setfenv(chunk, context.globals), context.addon, private_tables[context.addon])
end

local is_scripted = false

-- A stub or a script stands in for the game, so it has no taint.
function game.run_script_file(chunk, problem)
  is_scripted = true
  if chunk then call_as(nil, chunk) else call_as(nil, raise, problem) end
  is_scripted = false
end

function game.start()
  -- The game had these as globals too, until its eleventh expansion.
  if not game.has_interface and game.family == "Classic" then
    for name, body in pairs(game.api.C_AddOns) do game.api[name] = body end
  end
  game.publish()
  game.watch_for_unknown_names()
end

-- Has the chat frame write what add-ons and scripts show in it. The game's own messages would only be made up.
function game.interface_loaded()
  local frame = game.has_interface and rawget(_G, "DEFAULT_CHAT_FRAME")
  local add_message = frame and frame.AddMessage
  if not add_message then return end
  call_as(nil, rawset, frame, "AddMessage", game.native(function(self, text, ...)
    if is_scripted or game.taint() then game.write_line(tostring(text)) end
    add_message(self, text, ...)
  end))
end

-- Sends those of the events that this game has. Without its documentation, only add-ons listen, and not for these.
local function fire_if_known(names)
  for name in names:gmatch("%S+") do
    if game.events and game.events[name] then fire(name) end
  end
end

function game.log_in()
  fire("VARIABLES_LOADED")
  fire_if_known("UPDATE_BINDINGS DISPLAY_SIZE_CHANGED UI_SCALE_CHANGED")
  fire_if_known("UPDATE_FLOATING_CHAT_WINDOWS UPDATE_CHAT_WINDOWS")
  fire("SPELLS_CHANGED")
  fire("PLAYER_LOGIN")
  fire("PLAYER_ENTERING_WORLD", true, false)
  fire_if_known("SETTINGS_LOADED LOADING_SCREEN_DISABLED FIRST_FRAME_RENDERED")
end

function game.log_out(seconds)
  if seconds > 0 then advance(seconds) end
  fire("PLAYER_LEAVING_WORLD")
  fire("PLAYER_LOGOUT")
end

local tests = {}
function game.tests() return tests end

-- A test fails with the first error that reaches the handler while it runs, its own or that of a script handler.
game.driver.Test = game.native(function(name, body)
  local earlier = game.errors()
  call_as(game.taint(), body)
  local test = { name = name }
  for index, record in ipairs(game.errors()) do
    if not test.failure and record.count ~= (earlier[index] and earlier[index].count) then
      test.failure = record.message
    end
  end
  tests[#tests + 1] = test
end, "sf", function() return "Usage: Moonphase.Test(name, function)" end)

local function show(value) return type(value) == "string" and ("%q"):format(value) or tostring(value) end

-- Where two values first differ, if they do. Tables are compared by their contents.
local function difference(actual, expected, path, seen)
  if actual == expected or type(actual) == "table" and seen[actual] == expected and expected ~= nil then return end
  if type(actual) ~= "table" or type(expected) ~= "table" then
    return "expected " .. show(expected) .. ", got " .. show(actual) .. (path ~= "" and " at " .. path or "")
  end
  seen[actual] = expected
  for _, side in ipairs({ expected, actual }) do
    for key in next, side do
      local found = difference(rawget(actual, key), rawget(expected, key), path .. "[" .. show(key) .. "]", seen)
      if found then return found end
    end
  end
end

game.driver.AssertEqual = game.native(function(actual, expected)
  local found = difference(actual, expected, "", {})
  if found then game.refuse(found) end
end)
