-- luacheck: read globals wrong
if not string.pack then return end
local format, data = ...
local values = { select(3, ...) }
for index, text in ipairs(values) do values[index] = tonumber(text) or text end

local is_fixed, size = pcall(string.packsize, format)
local is_packed, packed = pcall(string.pack, format, table.unpack(values))
if is_fixed and is_packed and #packed ~= size then wrong("packsize is not the size") end

local results = table.pack(pcall(string.unpack, format, data or "", math.type(values[1]) and values[1] or nil))
if results[1] then pcall(string.pack, format, table.unpack(results, 2, results.n - 1)) end
if is_packed then
  results = table.pack(pcall(string.unpack, format, packed))
  if results[1] and results[results.n] ~= #packed + 1 then wrong("unpack does not read what pack wrote") end
end
