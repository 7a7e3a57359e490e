local function export(name, value) getfenv(2)[name] = value end --! removed-name
local function current() return getfenv(1) end --! removed-name
local box = setmetatable({}, { __index = _G })
local function body() export("answer", 42) return answer end
setfenv(body, box) --! removed-name
print(body(), answer, box.answer, current() == _G, getfenv(body) == box) --! removed-name
