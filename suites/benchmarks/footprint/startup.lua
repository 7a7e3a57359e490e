-- Does next to nothing, so its time is that of starting and stopping.
print("ready")

--[[ output
ready
]]
