do local guard <close> = setmetatable({}, { __close = function() print("closed") end }) end --! attribute
