local caught = {}
local function handler(message) caught[#caught + 1] = message end
local function take() return unpack({ table.concat(caught, ","), wipe(caught) }, 1, 1) end
seterrorhandler(handler)
assert(geterrorhandler() == handler)

is("1 nil 3", securecallfunction(function(...) return ... end, 1, nil, 3))
is("0 0", select("#", securecall("error", "first", 0)), select("#", securecallfunction(error, {})))
is("first,UNKNOWN ERROR", take())

local object, order = { method = function(_, n) return n + 1, "more" end }, {}
hooksecurefunc(object, "method", function(self, n) order[#order + 1] = self == object and n error("hook", 0) end)
is("2 more", object:method(1))
is("1 hook", order[1], take())
function Global() order[#order + 1] = "original" end
hooksecurefunc("Global", function() order[#order + 1] = "after" end)
Global()
is("original after", order[2], order[3])
fails("Absent is not a function", hooksecurefunc, "Absent", print)

secureexecuterange({ "a", "b" }, function(key, value, extra) error(key .. value .. extra, 0) end, "!")
is(" 2b!", take(), tremove(Moonphase.GetErrors()).message)
local function read() return Value end
is("true 5", pcallwithenv(read, { Value = 5 }))
is("nil", read())

securecall(loadstring("local self = ...; self.absent()", "*:OnClick"), CreateFrame("Frame", "Named"))
is('[string "Named:OnClick"]', take():match("^.-%]"))
fails("integer overflow attempting to store -nan(ind)", format, "%d", 0 / 0)
fails("integer overflow attempting to store inf", format, "%d", 1 / 0)
fails("strsplit(): Stack overflow", strsplit, " ", (" "):rep(9000))

local shown = "no finalizer has run"
getmetatable(newproxy(true)).__gc = function() shown = getfenv(1) or debugstack() or debuglocals() end
collectgarbage()
is("nil", shown)

seterrorhandler(function() error("again", 0) end)
securecall(error, "once", 0)
is("in the error handler: again", tremove(Moonphase.GetErrors()).message)

local function inner(answer)
  local stack, locals = debugstack(1, 1, 0), debuglocals(1)
  return stack:match("in function `(%a+)'\n%.%.%.\n$"), locals:match("answer = (%d+)")
end
is("inner 42", inner(42))
debugprofilestart()
assert(debugprofilestop() >= 0 and issecurevariable("print") and not issecretvalue(1))
print("done")
