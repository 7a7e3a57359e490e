-- Makes the inputs that snippets name. A snippet that names one in `sized` is measured at two sizes.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function list(n, make)
  local result = {}
  for i = 1, n do result[i] = make(i) end
  return result
end

local function word()
  return table.concat(list(2 + random(6), function() return string.char(96 + random(26)) end))
end

local plain, sized = {}, {}

-- An integer from 1 to 100000.
function plain.k() return random(100000) end

-- A float between 0 and 1.
function plain.x() return random(99999) / 100000 end

-- A word.
function plain.w() return word() end

-- A line such as "  name = 123  ".
function plain.line() return "  " .. word() .. " = " .. random(1000) .. "  " end

-- `n` bytes of words and numbers, with spaces, commas and line breaks between them.
function sized.s(n)
  local gaps = { " ", " ", " ", " ", ", ", ", ", "\n" }
  local pieces = list(n / 4 + 1, function(i) return (i % 3 == 2 and random(999) or word()) .. gaps[random(#gaps)] end)
  return table.concat(pieces):sub(1, n)
end

-- `n` characters of UTF-8, from one to four bytes long.
function sized.u(n)
  local characters = { "a", "b", " ", "\195\169", "\226\130\172", "\240\159\140\149" }
  return table.concat(list(n, function() return characters[random(#characters)] end))
end

-- A list of `n` integers.
function sized.t(n) return list(n, plain.k) end

-- A list of `n` words.
function sized.words(n) return list(n, word) end

-- A table of `n` integers under keys that are strings.
function sized.d(n)
  local result = {}
  for i = 1, n do result["key" .. i] = random(1000) end
  return result
end

return plain, sized
