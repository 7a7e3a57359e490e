local json = require "cjson.safe"

local links, store = {}, ngx.shared.links

-- Takes {"url": "https://..."}, and answers with the short path.
function links.create()
  ngx.req.read_body()
  local asked = json.decode(ngx.req.get_body_data() or "")
  local url = type(asked) == "table" and asked.url
  if type(url) ~= "string" or not ngx.re.find(url, [[^https?://[!-~]+\z]], "jo") then
    return ngx.exit(ngx.HTTP_BAD_REQUEST)
  end
  local id = assert(store:incr("last", 1, 0))
  assert(store:safe_set(id, url))
  ngx.status = ngx.HTTP_CREATED
  ngx.say(json.encode { path = "/" .. id })
end

function links.follow(id)
  local url = store:get(id)
  return url and ngx.redirect(url) or ngx.exit(ngx.HTTP_NOT_FOUND)
end

return links
