local support, lfs = require "support", require "lfs"
local show, try = support.show, support.try

show("mkdir", lfs.mkdir("made"), lfs.mkdir("made"))
local before = lfs.currentdir()
show("chdir", lfs.chdir("made"), lfs.currentdir() == before .. "/made", lfs.chdir("absent"))

local file = assert(io.open("file", "w"))
file:write("twelve bytes")
show("lock", lfs.lock(file, "w"), lfs.unlock(file), lfs.setmode(file, "binary"))
file:close()
try("lock a closed file", lfs.lock, file, "w")
show("link", lfs.link("file", "link", true), lfs.touch("file", 1000000, 2000000))

local attributes = lfs.attributes("link")
show("attributes", attributes.mode, attributes.size, attributes.access, attributes.modification, attributes.nlink)
show("of the link", lfs.symlinkattributes("link", "mode"), lfs.symlinkattributes("link").target)
show("absent", lfs.attributes("absent"))
try("bad attribute", lfs.attributes, "file", "colour")

local names = {}
for name in lfs.dir(".") do names[name] = true end
show("dir", names)
local _, listing = lfs.dir(".")
listing:close()
try("closed listing", listing.next, listing)
try("no folder", lfs.dir, "absent")
-- These are left for the collector to close, which it must do before the usual 1,024 descriptors run out.
-- PUC-Lua 5.3 does not.
for _ = 1, 5000 do lfs.dir(".") end
local descriptors = 0
for _ in lfs.dir("/proc/self/fd") do descriptors = descriptors + 1 end
show("few are open", descriptors < 1000 or _VERSION == "Lua 5.3")

local lock = lfs.lock_dir(".")
show("lock_dir", lock, lfs.lock_dir("."))
lock:free()
show("remove", os.remove("link"), os.remove("file"), lfs.chdir(".."), lfs.rmdir("made"), lfs.rmdir("made"))
