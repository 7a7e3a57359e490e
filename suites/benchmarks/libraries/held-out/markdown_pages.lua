-- lua-markdown converts a document with headings, lists, quotations, code and links.
local markdown = require("markdown")

local section = [[
Phase NUMBER
============

The moon is *waxing* and **bright**; see [the chart](charts/NUMBER.html "Chart") or `phase(NUMBER)`.
Tides & currents follow it, as [the tables][tables] show.

* New moon
* First quarter, with _half_ of the disc
    1. Rises at noon
    2. Sets at midnight

> The same face always points at us.
> It turns once in each orbit.

    local age = days % 29.5

[tables]: tides.html

]]
local sections = {}
for i = 1, 20 do sections[i] = section:gsub("NUMBER", i) end
local document = table.concat(sections)

local length = 0
for _ = 1, 30 do length = length + #markdown(document) end
print(length)

--[[ output 5.1
347250
]]
