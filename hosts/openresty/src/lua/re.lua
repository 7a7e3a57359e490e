-- The module ngx.re.
local module = ...

local find, sub = ngx.re.find, string.sub

-- The pieces of `subject` between matches, each followed by the pattern's first group if it has one.
function module.split(subject, pattern, options, place, most, pieces)
  subject, pieces, place = tostring(subject), pieces or {}, place or {}
  local start = math.max(place.pos or 1, 1)
  local count, splits, from = 0, 0, start
  most = most and most > 0 and most or math.huge

  while splits + 1 < most and from <= #subject do
    local first, last, problem = find(subject, pattern, options, { pos = from })
    if problem then
      return nil, problem
    elseif not first then
      break
    end
    if last < first and first == start then
      -- An empty match where the piece starts splits nothing off.
      from = from + 1
      while options and options:find("[uU]") and subject:find("^[\128-\191]", from) do
        from = from + 1
      end
    else
      count, splits = count + 1, splits + 1
      pieces[count] = sub(subject, start, first - 1)
      local group_first, group_last = find(subject, pattern, options, { pos = from }, 1)
      if group_first then
        count = count + 1
        pieces[count] = sub(subject, group_first, group_last)
      end
      start = last + 1
      from = start
    end
  end

  if start <= #subject or most ~= math.huge and #subject > 0 then
    count = count + 1
    pieces[count] = sub(subject, start)
  else
    while count > 0 and pieces[count] == "" do
      pieces[count], count = nil, count - 1
    end
  end
  pieces[count + 1] = nil
  return pieces
end

-- A match that outgrows the native code's stack is run again without it, so there is nothing to set.
function module.opt(name)
  if name ~= "jit_stack_size" then
    error("unrecognized option name", 2)
  end
end
