-- The functions that the game writes in C++. The parts declare them here, and `publish` gives them to scripts.
local game = ...
local _G, next, pairs, rawset, type, native = _G, next, pairs, rawset, type, game.native

-- Functions by their names, and namespaces as tables of them.
game.api = {}

function game.namespace(name)
  game.api[name] = game.api[name] or {}
  return game.api[name]
end

-- The tables that scripts have for the namespaces.
game.namespaces = {}

function game.published_namespace(name)
  if not game.namespaces[name] then
    game.namespaces[name] = {}
    rawset(_G, name, game.namespaces[name])
  end
  return game.namespaces[name]
end

local function wrong_self() return "Wrong object type for function" end

-- Publishes what has been declared since the last call.
function game.publish()
  for name, member in pairs(game.api) do
    if type(member) == "table" then
      local namespace = game.published_namespace(name)
      for key, body in pairs(member) do namespace[key], member[key] = native(body), nil end
    else
      _G[name], game.api[name] = native(member), nil
    end
  end
  -- Kinds that share a body share its native function too.
  local natives = {}
  for _, kind in next, game.kinds do
    for name, body in pairs(kind.methods) do
      if not kind.published[name] then
        natives[body] = natives[body] or native(body, "w", wrong_self, game.states)
        kind.published[name] = natives[body]
      end
    end
  end
end

game.driver = { GetErrors = game.errors }
_G.Moonphase = game.driver
