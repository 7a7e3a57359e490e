-- Loud: setfenv and loadstring are gone.
local function read_config(text)
  local settings = {}
  setfenv(assert(loadstring(text)), settings)() --! removed-name
  return settings
end
local settings = read_config("width = 80; title = 'report'")
print(settings.title, settings.width, width)
