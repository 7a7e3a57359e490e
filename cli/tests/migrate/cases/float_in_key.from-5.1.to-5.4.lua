-- Silent: "/" always gives a float from 5.3, so a key built from it gains ".0".
local tiles = { ["2:3"] = "water", ["4:1"] = "rock" }
local function tile_at(px, py)
  return tiles[px / 16 .. ":" .. py / 16] or "empty" --! number-text
end
print(tile_at(32, 48), tile_at(64, 16))
