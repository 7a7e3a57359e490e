-- Silent: x % math.huge is NaN up to 5.2 and x from 5.3. The "-nan" spelling is platform-specific (x86-64 glibc here).
local function phase(angle, period)
  return tostring(angle % period) --! modulo
end
print(phase(7.5, 2), phase(7.5, math.huge))
