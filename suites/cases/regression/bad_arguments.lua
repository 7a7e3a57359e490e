-- A bad argument is numbered as the caller wrote it, and its function named by the call.
local function try(source)
  print(select(2, pcall((loadstring or load)(source, "=try"))))
end

try "local t = {f = rawget}; t:f()"
try "local t = {f = select}; t:f()"
try "setmetatable({}, 1)"
try "rawget(setmetatable({}, {__name = 'Point'}))"
try "select(setmetatable({}, {__name = 'Point'}))"
try "return select(1.5, 'a', 'b')"
try "return select(2^32 + 2, 'a', 'b') or 'none'"
try "local t = setmetatable({}, {__call = select}); t()"
try "coroutine.status(1)"

--[[ output 5.1-5.2
try:1: bad argument #1 to 'f' (value expected)
try:1: calling 'f' on bad self (number expected, got table)
try:1: bad argument #2 to 'setmetatable' (nil or table expected)
try:1: bad argument #2 to 'rawget' (value expected)
try:1: bad argument #1 to 'select' (number expected, got table)
a	b
b
try:1: bad argument #1 to 't' (number expected, got table)
try:1: bad argument #1 to 'status' (coroutine expected)
]]
--[[ output 5.3
try:1: bad argument #1 to 'f' (value expected)
try:1: calling 'f' on bad self (number expected, got table)
try:1: bad argument #2 to 'setmetatable' (nil or table expected)
try:1: bad argument #2 to 'rawget' (value expected)
try:1: bad argument #1 to 'select' (number expected, got Point)
try:1: bad argument #1 to 'select' (number has no integer representation)
none
try:1: bad argument #1 to 't' (number expected, got table)
try:1: bad argument #1 to 'status' (thread expected)
]]
--[[ output 5.4
try:1: bad argument #1 to 'f' (value expected)
try:1: calling 'f' on bad self (number expected, got table)
try:1: bad argument #2 to 'setmetatable' (nil or table expected, got number)
try:1: bad argument #2 to 'rawget' (value expected)
try:1: bad argument #1 to 'select' (number expected, got Point)
try:1: bad argument #1 to 'select' (number has no integer representation)
none
try:1: bad argument #1 to 't' (number expected, got table)
try:1: bad argument #1 to 'status' (thread expected, got number)
]]
--[[ output 5.5
try:1: bad argument #1 to 'f' (value expected)
try:1: calling 'f' on bad self (number expected, got table)
try:1: bad argument #2 to 'setmetatable' (nil or table expected, got number)
try:1: bad argument #2 to 'rawget' (value expected)
try:1: bad argument #1 to 'select' (number expected, got Point)
try:1: bad argument #1 to 'select' (number has no integer representation)
none
try:1: bad extra argument #1 to 't' (number expected, got table)
try:1: bad argument #1 to 'status' (thread expected, got number)
]]
