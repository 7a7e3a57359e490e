local check = require "check"
local is = check.is

is("0 -1 -2 -4 -5", ngx.OK, ngx.ERROR, ngx.AGAIN, ngx.DONE, ngx.DECLINED)
is("0 4 5 8", ngx.STDERR, ngx.ERR, ngx.WARN, ngx.DEBUG)
is("2 8 16384 404 444", ngx.HTTP_GET, ngx.HTTP_POST, ngx.HTTP_PATCH, ngx.HTTP_NOT_FOUND, ngx.HTTP_CLOSE)
is("http true true", ngx.config.subsystem, ngx.config.ngx_lua_version >= 10023, ngx.null == require("cjson").null)

is("5d41402abc4b2a76b9719d911017c592 d41d8cd98f00b204e9800998ecf8427e", ngx.md5 "hello", ngx.md5(nil))
is("XUFAKrxLKna5cZ2REBfFkg==", ngx.encode_base64(ngx.md5_bin "hello"))
is("qvTGHdzF6KLavt4PO0gs2a6pQ00", ngx.encode_base64(ngx.sha1_bin "hello", true))
is("s0zqxFFv8joUPmHXnQ+npPvl8mY=", ngx.encode_base64(ngx.hmac_sha1("key", "hello")))
is("907060870 907060870", ngx.crc32_short "hello", ngx.crc32_long "hello")
is("hi hi nil ''", ngx.decode_base64 "aGk=", ngx.decode_base64 "aGk", ngx.decode_base64 "a*k=", ngx.decode_base64 "")
local base64 = require "ngx.base64"
is("-_8 \251\255", base64.encode_base64url "\251\255", (base64.decode_base64url "-_8"))
is("nil invalid input", base64.decode_base64url "+/8")

is("a%20b%2F~%2B%C3%A9 a%20b/%3F%25 12", ngx.escape_uri "a b/~+é", ngx.escape_uri("a b/?%", 0), ngx.escape_uri(12))
is("a b/%zz%", ngx.unescape_uri "a+b%2f%zz%")
is("a=1&a=x%20y&a b%26", ngx.encode_args { a = { 1, "x y", true, false } }, ngx.encode_args { ["b&"] = true })
is("a=!'()*%2C%3B%40%24%2F%3A%3D%5B", ngx.encode_args { a = "!'()*,;@$/:=[" })
is("{a={1=1 2=2} b=true c='' d e=f=g}", ngx.decode_args "a=1&b&a=2&c=&&d+e=f=g")
is("{a=1} truncated", ngx.decode_args("a=1&b=2", 1))
is([['a\'b\n\\\0']], ngx.quote_sql_str "a'b\n\\\0")

is("Thu, 01 Jan 1970 00:00:00 GMT", ngx.http_time(0))
is("Thu, 01-Jan-70 00:00:00 GMT Fri, 01-Jan-2100 00:00:00 GMT", ngx.cookie_time(0), ngx.cookie_time(4102444800))
is("1290079655 nil true", ngx.parse_http_time "Thu, 18 Nov 2010 11:27:35 GMT", ngx.parse_http_time "soon", true)
is(os.date("!%Y-%m-%d %H:%M:%S", ngx.time()), ngx.utctime())
is(os.date("%Y-%m-%d", ngx.time()), ngx.today())

local before, start = ngx.now(), os.clock()
repeat until os.clock() - start > 0.005
is("true", ngx.now() == before)
ngx.update_time()
is("true", ngx.now() > before)

is("table", type(require("resty.core.base").new_tab(1, 1)))
assert(require "resty.core" and require "resty.core.shdict")
