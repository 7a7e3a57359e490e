-- Silent: from 5.2 `%q` writes control characters by their codes.
local function save(key, value)
  return ("%s = %q"):format(key, value) --! format
end
print(save("line", "a\tb\r\n"), save("codes", '\1' .. '2\0"\\'))
