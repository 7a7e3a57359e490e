-- Tables as dictionaries: counting words, copying with pairs, and sessions that come and go.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local words = {}
for i = 1, 20000 do words[i] = string.char(96 + random(26)) .. random(400) end

local distinct, repeated = 0, 0
for _ = 1, 180 do
  local counts = {}
  for _, word in ipairs(words) do counts[word] = (counts[word] or 0) + 1 end
  local frequent = {}
  for word, count in pairs(counts) do
    distinct = distinct + 1
    if count > 2 then frequent[word] = count end
  end
  for _, count in pairs(frequent) do repeated = repeated + count end
end

local sessions, open = {}, 0
for i = 1, 1500000 do
  local key = "user:" .. random(5000)
  if sessions[key] then
    sessions[key], open = nil, open - 1
  else
    sessions[key], open = i, open + 1
  end
end
print(distinct, repeated, open)

--[[ output
1589940	2080080	2544
]]
