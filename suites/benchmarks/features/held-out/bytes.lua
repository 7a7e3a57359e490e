-- Strings byte by byte: Base64, a checksum, run lengths, and changes of case and order.
local alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local function digit(bits, unit) return alphabet:byte(math.floor(bits / unit) % 64 + 1) end

local function base64(text)
  local out = {}
  for i = 1, #text - 2, 3 do
    local a, b, c = text:byte(i, i + 2)
    local bits = a * 65536 + b * 256 + c
    out[#out + 1] = string.char(digit(bits, 262144), digit(bits, 4096), digit(bits, 64), digit(bits, 1))
  end
  return table.concat(out)
end

local function adler32(text)
  local low, high = 1, 0
  for i = 1, #text do
    low = (low + string.byte(text, i)) % 65521
    high = (high + low) % 65521
  end
  return high * 65536 + low
end

local function count_runs(text)
  local runs, previous = 0, ""
  for i = 1, #text do
    local character = text:sub(i, i)
    if character ~= previous then runs, previous = runs + 1, character end
  end
  return runs
end

local checksum, runs = 0, 0
for round = 1, 120 do
  local text = ("The moon looks full tonight, " .. round .. ". "):rep(600)
  checksum = (checksum + adler32(base64(text:upper()))) % 1000000007
  runs = runs + count_runs(text:reverse():lower())
end
print(checksum, runs)

--[[ output
916068004	2154600
]]
