-- Damages each program in 100 ways, as source and as a binary chunk, and runs whatever still loads. Any error is
-- fine: only the end of the process is a fault. Standard error tells which mutant was running.

local MUTANTS = 100
local STEP, BUDGET = 500, 40 -- instructions between looks, and looks for each mutant

local create, resume, sethook = coroutine.create, coroutine.resume, debug.sethook
local byte, char, sub, dump, stderr = string.byte, string.char, string.sub, string.dump, io.stderr
local state

local function below(bound)
  state = state * 48271 % 2147483647
  return state % bound
end

local function splice(text, place, length, replacement)
  return sub(text, 1, place - 1) .. replacement .. sub(text, place + length)
end

local EDGES = { 0, 1, 2, 127, 128, 129, 254, 255 }

local function damage_bytes(text)
  local place, kind = 1 + below(#text), below(16)
  local old = byte(text, place)
  if kind < 4 then
    local bit = 2 ^ below(8)
    return splice(text, place, 1, char(old % (2 * bit) >= bit and old - bit or old + bit))
  elseif kind < 7 then
    return splice(text, place, 1, char((old + below(7) - 3) % 256))
  elseif kind < 9 then
    return splice(text, place, 1, char(below(256)))
  elseif kind < 10 then
    return splice(text, place, 1, char(EDGES[1 + below(#EDGES)]))
  elseif kind < 15 then
    -- At a distance of whole words, instructions replace instructions.
    local from = place + 4 * (below(33) - 16)
    local copy = sub(text, from, from + (kind < 12 and 0 or 4 * below(3) + 3))
    return splice(text, place, #copy, copy)
  end
  return splice(text, place, below(2) == 0 and below(4) or #text, sub("\0\255\1", 1 + below(3)))
end

local function word_near(text, place)
  local first, last = text:find(below(3) == 0 and "%p+" or "[%w_]+", place)
  return first or 1, last or 1
end

local function damage_source(text)
  if below(4) == 0 then return damage_bytes(text) end
  local first, last = word_near(text, 1 + below(#text))
  return splice(text, first, last - first + 1, sub(text, word_near(text, 1 + below(#text))))
end

local looks_left

local function look()
  looks_left = looks_left - 1
  if looks_left < 0 then
    sethook(look, "", 1) -- so that no `pcall` can outlast it
    error("out of budget", 0)
  end
end

local function ignore() end

-- Hooks are set from outside: a mutant can find any function of its own thread in a register, and reset the count.
local function counted_thread(body)
  local thread = create(body)
  sethook(thread, look, "", STEP)
  return thread
end

local function counted_wrap(body)
  local thread = counted_thread(body)
  return function(...) return select(2, assert(resume(thread, ...))) end
end

-- The environment in which every thread is counted, and no message handler runs once the budget is spent.
local function limited_environment()
  local environment = new_environment()
  environment.coroutine.create, environment.coroutine.wrap = counted_thread, counted_wrap
  environment.debug.sethook = ignore
  environment.xpcall = function(body, handler, ...)
    return xpcall(body, function(problem) return looks_left >= 0 and handler(problem) end, ...)
  end
  return environment
end

local function run(mutant, environment)
  environment.emit = ignore
  local chunk = compile(mutant, environment)
  if chunk then resume(environment.coroutine.create(chunk)) end
  return chunk ~= nil
end

for_each_program(function(source)
  local original = assert(compile(source, {}))
  local chunks, loaded = { dump(original), dump(original, true), dump(original, true) }, 0
  state = #source * 1000 + #chunks[1]
  for number = 1, MUTANTS do
    stderr:write("mutant ", number, "\n")
    local mutant = chunks[number % 4] or source
    local damage = mutant == source and damage_source or damage_bytes
    for _ = 0, below(3) do mutant = damage(mutant) end
    looks_left = BUDGET
    if run(mutant, limited_environment()) then
      loaded = loaded + 1
      -- A hook keeps code in the interpreter, so what has been seen to end runs again without one. If it reads a
      -- register that it never set, it may not end this time.
      if looks_left >= 0 then
        stderr:write("without a hook\n")
        run(mutant, new_environment())
      end
    end
  end
  assert(loaded > 0, "no mutant loads")
end)
