-- Binary formats.
local M = {}

--- (end)
return M
