-- Loud, at run time: 5.4 checks which flags each conversion allows.
print(string.format("[%05s]", "ab")) --! format
