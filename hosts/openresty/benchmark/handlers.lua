-- Handlers that do more than answer.
local handlers = {}

-- Mostly calls of `ngx`, as an access check makes them.
function handlers.gateway()
  local headers, args = ngx.req.get_headers(), ngx.req.get_uri_args()
  local user = assert(ngx.re.match(headers.authorization, [[^Bearer (\w+)\.(\w+)$]], "jo"))[1]
  ngx.shared.counts:incr(user, 1, 0)
  ngx.ctx.signature = ngx.encode_base64(ngx.hmac_sha1("secret", user .. ngx.var.uri))
  ngx.header["X-Signature"] = ngx.ctx.signature
  ngx.say(ngx.md5(user), " ", ngx.escape_uri(args.q))
end

local Order = {}
Order.__index = Order

function Order.new(id, seed)
  local lines = {}
  for line = 1, 1 + seed % 5 do
    lines[line] = { price = 100 + (seed * line) % 9000, count = 1 + (seed + line) % 4 }
  end
  return setmetatable({ id = id, customer = "Smith & Sons <" .. seed % 23 .. ">", lines = lines }, Order)
end

function Order:total()
  local sum = 0
  for _, line in ipairs(self.lines) do
    sum = sum + line.price * line.count
  end
  return sum > 20000 and math.floor(sum * 0.9) or sum
end

local entities = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }

-- Prices 200 orders, groups and ranks them, and writes a page.
function handlers.report()
  local seed, by_name, customers = #ngx.var.arg_q, {}, {}
  for id = 1, 200 do
    seed = seed * 16807 % 2147483647
    local order = Order.new(id, seed)
    local customer = by_name[order.customer]
    if not customer then
      customer = { name = order.customer, orders = {}, total = 0 }
      by_name[order.customer] = customer
      table.insert(customers, customer)
    end
    table.insert(customer.orders, order.id)
    customer.total = customer.total + order:total()
  end
  table.sort(customers, function(a, b) return a.total > b.total end)

  local rows = {}
  for rank, customer in ipairs(customers) do
    rows[rank] = ("<tr><td>%d<td>%s<td>%.2f<td>%s\n"):format(
      rank, customer.name:gsub("[&<>]", entities), customer.total / 100, table.concat(customer.orders, ", "))
  end
  ngx.print("<table>\n", rows, "</table>\n")
end

-- These two spend their time in libraries that are written in Lua.
function handlers.dkjson()
  local json = require "dkjson"
  ngx.req.read_body()
  ngx.print(#json.encode((json.decode(ngx.req.get_body_data()))))
end

local page = ([[
## Section

Some *text* with `code`, a [link](/there) and **more**.

* one
* two

]]):rep(3)

function handlers.markdown()
  ngx.print(require "markdown"(page))
end

return handlers
