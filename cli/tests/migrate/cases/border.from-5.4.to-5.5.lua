local function count(...) return #{ ... } end --! border
print(count(1, nil, 3, nil, 5))
print(table.unpack({ nil, nil, 3 })) --! border
