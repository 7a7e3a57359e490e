-- A child updates a dictionary without pause, and is killed at whatever point it has reached.
local ffi = require "ffi"
ffi.cdef "int fork(void); int kill(int, int); int waitpid(int, int *, int); int usleep(unsigned); void _exit(int);"

local store, KILLS = ngx.shared.store, 200
local empty = store:free_space()

-- A torn value has two letters, or the length or the flags of another letter.
local function size_of(letter) return 1 + letter % 4 * 9000 end
local texts = {}
for letter = 65, 90 do texts[letter] = string.char(letter):rep(size_of(letter)) end

local function update()
  for step = 0, math.huge do
    local letter = 65 + step % 26
    store:set("resized", texts[letter], 0, letter)
    store:set("overwritten", texts[67 + step % 2 * 4], 0, 67 + step % 2 * 4)
    store:rpush("queue", store:incr("last", 1))
    while store:llen "queue" > 20 do store:lpop "queue" end
    store:get("kept" .. step % 50)
  end
end

local function check()
  for index = 0, 49 do assert(store:get("kept" .. index) == index, "an entry is lost") end
  for _, key in ipairs { "resized", "overwritten" } do
    local text, letter = store:get(key)
    assert(text and text == texts[letter], "a value is torn or lost")
  end
  local before = 0
  for _ = 1, store:llen "queue" do
    local element = store:lpop "queue"
    assert(element > before and store:rpush("queue", element), "the list is out of order")
    before = element
  end
  assert(#store:get_keys() == 54)
end

for index = 0, 49 do store:set("kept" .. index, index) end
store:set("last", 1)
store:rpush("queue", 1)
for round = 1, KILLS do
  local start, child = store:get "last", ffi.C.fork()
  assert(child >= 0)
  if child == 0 then
    pcall(update)
    ffi.C._exit(1)
  end
  while store:get "last" == start do ffi.C.usleep(100) end
  ffi.C.usleep(round)
  ffi.C.kill(child, 9)
  ffi.C.waitpid(child, nil, 0)
  check()
end
store:flush_all()
assert(store:free_space() == empty, "space is lost")
print("whole after ", KILLS, " kills")
