-- Metamethods as plumbing: observed tables, defaults, callable tables, comparisons and weak caches.
local writes = 0
local function observed(target)
  return setmetatable({}, {
    __index = function(_, key) return target[key] end,
    __newindex = function(_, key, value)
      writes = writes + 1
      target[key] = value
    end,
  })
end

local function memoised(f)
  return setmetatable({ cache = setmetatable({}, { __mode = "v" }) }, {
    __call = function(self, key)
      local value = self.cache[key] or f(key)
      self.cache[key] = value
      return value
    end,
  })
end

local Version = {}
function Version.__eq(a, b) return a.major == b.major and a.minor == b.minor end
function Version.__lt(a, b) return a.major < b.major or a.major == b.major and a.minor < b.minor end
function Version:__tostring() return self.major .. "." .. self.minor end

local version = memoised(function(n) return setmetatable({ major = n % 7, minor = n % 13 }, Version) end)
local settings = observed(setmetatable({}, { __index = { older = 0, equal = 0, length = 0 } }))
for i = 1, 1000000 do
  local a, b = version(i % 500), version(i * 3 % 700)
  if a < b then settings.older = settings.older + 1 end
  if a == b then settings.equal = settings.equal + 1 end
  if i % 8 == 0 then settings.length = settings.length + #tostring(a) end
end
print(settings.older, settings.equal, settings.length, writes)

--[[ output
496858	11141	404000	632999
]]
