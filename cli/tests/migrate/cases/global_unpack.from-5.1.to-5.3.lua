-- Loud: unpack moved into the table library.
local readings = { 12, 31, 7 }
print("peak", math.max(unpack(readings))) --! removed-name
