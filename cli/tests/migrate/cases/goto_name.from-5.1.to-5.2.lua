-- Loud, at compile time: goto is reserved from 5.2.
local cursor = { line = 1 }
function cursor:goto(n) self.line = n end --! reserved-word
cursor:goto(12) --! reserved-word
print(cursor.line)
