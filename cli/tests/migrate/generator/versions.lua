-- The features of each reference interpreter, as it is usually built.

local features = {
  fenv = "5.1 luajit", -- `setfenv`, `getfenv`, `newproxy`, `table.getn` and `table.foreachi`
  env = "5.2 5.3 5.4 5.5", -- `_ENV`, `table.pack`, `rawlen`, and `__len`, `__pairs` and `__gc` on tables
  lua51 = "5.1", -- `arg` in functions, `math.mod`, `string.gfind` and unknown escapes
  module = "5.1 5.2 luajit", -- also `unpack`, `loadstring` and `table.maxn`
  old_math = "5.1 5.2 5.3 5.4 luajit", -- `math.pow` and its like
  labels = "5.2 5.3 5.4 5.5 luajit", -- also the escapes and the optional arguments that came with 5.2
  yields = "5.2 5.3 5.4 5.5 luajit", -- across `pcall`
  bit = "luajit",
  bit32 = "5.2 5.3",
  integers = "5.3 5.4 5.5", -- also their operators, `string.pack`, `utf8` and `table.move`
  attributes = "5.4 5.5",
  le_from_lt = "5.1 5.2 5.3 5.4 luajit",
  lua55 = "5.5", -- `global`, named varargs, `table.create` and read-only loop variables
}

local versions = {}
for feature, names in pairs(features) do
  for name in names:gmatch("%S+") do
    versions[name] = versions[name] or {}
    versions[name][feature] = true
  end
end
return versions
