math.randomseed(7) --! random-sequence
print(math.random(1000000))
