-- Loud: math.pow is gone. The obvious rewrite to "^" then prints "1.0" where this printed "1".
for attempt = 0, 3 do
  print("wait " .. math.pow(2, attempt) .. "s") --! number-text removed-name
end
