local limit <const>, mask <const> = 10, 0xFF --! attribute
print(limit // 3, -limit // 3, 7.5 // 2, (limit + 1) // 2 * 2) --! integer-operator number-text
print(limit & mask | 256 ~ 3, ~limit, ~limit & 0xFFFFFFFF, 1 << 40, -1 >> 60, 1 << 64) --! integer-operator
print("\x41\u{20AC}", 0x1.8p1 + 0.5);; --! string-escape statement-form numeral
print([[a [[ b]]) --! nested-brackets
for i = 1, 2 do print(i / 1) break print("never") end --! statement-form number-text
