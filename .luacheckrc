-- The benchmarks and library tests run on every version, so they may use only what all have in common.
std = "min"
-- Each is used as `new or old`.
read_globals = { "loadstring", "unpack", table = { fields = { "unpack" } } }
max_line_length = 120
-- Their expected output is in comments.
max_comment_line_length = false
