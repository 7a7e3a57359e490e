-- Cooperative tasks that pass messages through bounded channels, on a round-robin scheduler.
local Queue = {}
Queue.__index = Queue

function Queue.new() return setmetatable({ first = 1, last = 0 }, Queue) end
function Queue:size() return self.last - self.first + 1 end

function Queue:push(value)
  self.last = self.last + 1
  self[self.last] = value
end

function Queue:pop()
  local value = self[self.first]
  self[self.first] = nil
  self.first = self.first + 1
  return value
end

local ready = Queue.new()
local function spawn(body) ready:push(coroutine.create(body)) end

local function wake(waiting)
  if waiting:size() > 0 then ready:push(waiting:pop()) end
end

local Channel = {}
Channel.__index = Channel

function Channel.new(capacity)
  local channel = { capacity = capacity, items = Queue.new(), senders = Queue.new(), receivers = Queue.new() }
  return setmetatable(channel, Channel)
end

function Channel:send(message)
  while self.items:size() >= self.capacity do coroutine.yield(self.senders) end
  self.items:push(message)
  wake(self.receivers)
end

function Channel:receive()
  while self.items:size() == 0 do coroutine.yield(self.receivers) end
  wake(self.senders)
  return self.items:pop()
end

local messages, total = 1800, 0
for pipeline = 1, 30 do
  local head = Channel.new(2)
  spawn(function()
    for i = 1, messages do head:send({ id = i, value = i * pipeline }) end
  end)
  local tail = head
  for stage = 1, 15 do
    local input, output = tail, Channel.new(2)
    spawn(function()
      for _ = 1, messages do
        local message = input:receive()
        message.value = (message.value * 3 + stage) % 10007
        output:send(message)
      end
    end)
    tail = output
  end
  spawn(function()
    for _ = 1, messages do total = total + tail:receive().value end
  end)
end

local switches = 0
while ready:size() > 0 do
  local task = ready:pop()
  local _, waiting = assert(coroutine.resume(task))
  if waiting then waiting:push(task) end
  switches = switches + 1
end
print(total, switches)

--[[ output
9265361	459000
]]
