package = "tides"
version = "1.0-1"
source = { url = "." }
dependencies = { "lua >= 5.1", "phases" }
build = { type = "builtin", modules = { tides = "tides.c" } }
