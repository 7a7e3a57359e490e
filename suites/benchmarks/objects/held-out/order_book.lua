-- A market simulation: traders of several classes place orders in linked lists by price.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local Level = {}
Level.__index = Level

function Level.new() return setmetatable({ volume = 0 }, Level) end

function Level:append(order)
  if self.last then self.last.next = order else self.first = order end
  self.last = order
  self.volume = self.volume + order.quantity
end

function Level:fill(order, price)
  while self.first and order.quantity > 0 do
    local resting = self.first
    local quantity = math.min(resting.quantity, order.quantity)
    resting.trader:settle(resting.side * quantity, price)
    order.trader:settle(order.side * quantity, price)
    resting.quantity, order.quantity = resting.quantity - quantity, order.quantity - quantity
    self.volume = self.volume - quantity
    if resting.quantity == 0 then self.first = resting.next end
  end
  if not self.first then self.last = nil end
end

local BUY, SELL = 1, -1
local book = { [BUY] = {}, [SELL] = {}, last_price = 50 }
for price = 1, 100 do book[BUY][price], book[SELL][price] = Level.new(), Level.new() end

local function submit(order)
  for price = math.max(1, math.min(100, order.price - 5 * order.side)), order.price, order.side do
    local level = book[-order.side][price]
    if level.volume > 0 and order.quantity > 0 then
      level:fill(order, price)
      book.last_price = price
    end
  end
  if order.quantity > 0 then book[order.side][order.price]:append(order) end
end

local Trader = { cash = 0, shares = 0, trades = 0 }

function Trader:extend(fields)
  self.__index = self
  return setmetatable(fields or {}, self)
end

function Trader:settle(shares, price)
  self.shares, self.cash, self.trades = self.shares + shares, self.cash - shares * price, self.trades + 1
end

function Trader.side() return random(2) == 1 and BUY or SELL end

function Trader:order()
  local side = self:side()
  local price = math.max(1, math.min(100, book.last_price + side * (random(5) - 2)))
  return { trader = self, side = side, price = price, quantity = random(20) }
end

local Hedger = Trader:extend()
function Hedger:side() return self.shares > 0 and SELL or BUY end

local Investor = Trader:extend()
function Investor:side() return book.last_price < self.fair_price and BUY or SELL end

local traders = {}
for i = 1, 90 do traders[i] = ({ Trader, Hedger, Investor })[i % 3 + 1]:extend({ fair_price = 40 + i % 20 }) end
for _ = 1, 7500 do
  for _, trader in ipairs(traders) do submit(trader:order()) end
end
local trades, exposure = 0, 0
for _, trader in ipairs(traders) do trades, exposure = trades + trader.trades, exposure + math.abs(trader.cash) end
print(trades, exposure, book.last_price)

--[[ output
1280428	88273482	52
]]
