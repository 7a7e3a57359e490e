-- The benchmarks and library tests run on every version, so they may use only what all have in common.
std = "min"
-- Each is used as `new or old`.
read_globals = { "loadstring", "unpack", table = { fields = { "unpack" } } }
max_line_length = 120
-- Their expected output is in comments.
max_comment_line_length = false

-- The scripts of a family are joined into one, and test for what their version has.
files["suites/generators"] = {
  std = "max",
  read_globals = {
    "programs", "emit", "show", "compile", "run_in", "for_each_program", "new_environment", "run_program",
    "is_luajit",
  },
  ignore = { "211/run_in", "211/for_each_program", "211/new_environment", "211/run_program" },
}

files["fuzz"] = { std = "max" }

-- The simulated game is Lua 5.1, and defines its globals through `_G`.
files["hosts/profiles/src/wow"] = { std = "lua51" }
files["hosts/wow"] = { std = "lua51" }

files["hosts/openresty"] = { std = "ngx_lua" }
files["cli/tests/openresty"] = {
  std = "ngx_lua",
  read_globals = { "ngx.config.is_console", "ngx.run_worker_thread", "ngx.worker.pids" },
}

-- These test for what their version has, and the project is there to be checked by a test.
files["suites/modules"] = { std = "max", max_line_length = 130 }
exclude_files = { "suites/modules/project" }

-- Its sections run on every version, and some are variants of one definition.
files["migrate/src/fix/helpers"] = { std = "max", ignore = { "143", "211", "311", "411" } }
files["cli/tests/migrate/helpers"] = { std = "max" }
files["suites/portable"] = { std = "max", read_globals = { "table.create" } }
