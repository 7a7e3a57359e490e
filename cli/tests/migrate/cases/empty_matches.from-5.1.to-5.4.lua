-- Silent: an empty match right after another match is now skipped.
-- This splitter relied on it and dropped every second result.
local fields, keep = {}, true
for field in ("red,green,blue"):gmatch("[^,]*") do --! empty-match
  if keep then fields[#fields + 1] = field end
  keep = not keep
end
print(table.concat(fields, " "))
print((("total"):gsub("%w*", "[%0]"))) --! empty-match
