-- 5.5 sizes the array part anew only if some key could be in one, which holds for keys up to 2^31.
for _, key in ipairs { 2 ^ 30 + 1, 2 ^ 31, 2 ^ 31 + 1 } do
  local new = { nil, nil, nil, 4, nil, nil, nil, 8 }
  new[key] = true
  local old = { nil, nil, nil, 4, nil, nil, nil, 8, [key] = true }
  old.name = true
  print(#new, #old)
end

--[[ output 5.1-5.4
0	0
0	0
0	0
]]
--[[ output 5.5
0	0
0	0
4	4
]]
