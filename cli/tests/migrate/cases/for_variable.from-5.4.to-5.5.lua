-- Loud, at compile time: the first loop variable is read-only in 5.5.
for word in (" Alpha, BETA ,gamma"):gmatch("[^,]+") do
  word = word:match("^%s*(.-)%s*$"):lower() --! loop-variable
  print(word)
end
