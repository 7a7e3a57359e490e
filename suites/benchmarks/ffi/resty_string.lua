-- lua-resty-string takes digests of short texts through OpenSSL.
local support = require("support")
support.search(support.unpacked("debian/lua-nginx-string") .. "/usr/share/lua/5.1")
-- nginx has these symbols in its own process. The library stays loaded while this value lives.
package.loaded.crypto = require("ffi").load("libcrypto.so.3", true)

local kinds = { require("nginx.md5"), require("nginx.sha1"), require("nginx.sha256"), require("nginx.sha512") }
local paths = {}
for i = 1, 500 do paths[i] = "/objects/" .. i * 7919 end

support.report_rounds(2000, function()
  local digests = {}
  for i, path in ipairs(paths) do
    local digest = kinds[i % #kinds + 1]:new()
    assert(digest:update("GET ") and digest:update(path) and digest:update(" example.org"))
    digests[i] = digest:final()
  end
  return table.concat(digests)
end)
