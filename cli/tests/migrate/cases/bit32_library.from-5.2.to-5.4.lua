local band, bit = bit32.band, require("bit32") --! removed-name
print(band(0xFF0F, 0xF0FF, -1), bit.bxor(5, 3), bit32.bnot(0), bit32.bor(1, 2, 4)) --! removed-name
print(bit.lshift(0xFFFFFFFF, 4), bit.rshift(-1, 28), bit.arshift(-16, 2), bit.arshift(16, 2)) --! removed-name
print(bit.lrotate(0x80000001, 1), bit.rrotate(1, 33), bit.lrotate(7, 0), bit.btest(1, 2)) --! removed-name
print(bit.extract(0xABCD, 4, 8), bit.replace(0xABCD, 0x12, 4, 8)) --! removed-name
