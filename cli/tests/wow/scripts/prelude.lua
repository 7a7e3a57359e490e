-- is("1 nil x", 1, nil, "x") checks values by their text.
function is(expected, ...)
  local actual = table.concat({ tostringall(...) }, " ")
  if actual ~= expected then error(("expected %q, got %q"):format(expected, actual), 2) end
end

function fails(part, f, ...)
  local succeeded, message = pcall(f, ...)
  if succeeded or not message:find(part, 1, true) then error("expected an error with " .. part, 2) end
end
