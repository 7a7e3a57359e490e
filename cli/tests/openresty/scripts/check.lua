-- What the scripts check with.
local check = {}

-- Values as text, with the keys of tables sorted.
function check.show(...)
  local shown = {}
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    if type(value) == "table" then
      local fields = {}
      for key, field in pairs(value) do
        fields[#fields + 1] = key .. "=" .. check.show(field)
      end
      table.sort(fields)
      value = "{" .. table.concat(fields, " ") .. "}"
    end
    shown[index] = value == "" and "''" or tostring(value)
  end
  return table.concat(shown, " ")
end

-- Trailing nils are left out, as OpenResty's releases differ in those.
function check.is(expected, ...)
  local actual = check.show(...)
  while actual:find " nil$" do
    actual = actual:sub(1, -5)
  end
  if actual ~= expected then
    error(("expected %q, got %q"):format(expected, actual), 2)
  end
end

function check.raises(text, ...)
  local succeeded, message = pcall(...)
  if succeeded or not message:find(text, 1, true) then
    error(("expected an error with %q, got %q"):format(text, tostring(message)), 2)
  end
end

return check
