package.preload["shop.cart"] = function(...)
  module(..., package.seeall) --! removed-name
  items = 0
  function add(n) items = items + n return _M end
end
local cart = require("shop.cart")
cart.add(2).add(3)
print(cart.items, shop.cart == cart, items, cart._NAME, cart._PACKAGE)
