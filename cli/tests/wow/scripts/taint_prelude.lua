game = debug.getregistry()["wow game"]

-- Who taints f by the time that it ends, if it starts with `name`. An error in it is raised again.
function as(name, f, ...)
  local succeeded, outcome = game.call_as(name, pcall, function(...)
    f(...)
    return game.taint()
  end, ...)
  if not succeeded then error(outcome, 0) end
  return outcome
end

function securely(f, ...) return as(nil, f, ...) end

-- Who taints secure code that reads t[key].
function owner(t, key)
  return securely(function() return t[key] end)
end
