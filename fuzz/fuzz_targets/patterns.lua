-- luacheck: read globals wrong
local pattern, subject, replacement, start = ...
subject, replacement, start = subject or "", replacement or "%0", tonumber(start or "")

-- A pattern is compiled in one way or another as it is used more, which must not show.
local found, first, last = pcall(string.find, subject, pattern, start)
local again, first_again, last_again = pcall(string.find, subject, pattern, start)
if found and again and (first ~= first_again or last ~= last_again) then wrong("two searches differ") end
if found and first and not (first >= 1 and first <= last + 1 and last <= #subject) then wrong("out of bounds") end

pcall(string.match, subject, pattern, start)
pcall(string.find, subject, pattern, start, true)
pcall(function() for _ in subject:gmatch(pattern, start) do end end)
pcall(string.gsub, subject, pattern, replacement, start)
pcall(string.gsub, subject, pattern, { [replacement] = 1.5, a = true })
pcall(string.gsub, subject, pattern, function(...) return (select(-1, ...)) end)
local replaced, same = pcall(string.gsub, subject, pattern, "%0")
if replaced and same ~= subject then wrong("replacing each match by itself changes the text") end
