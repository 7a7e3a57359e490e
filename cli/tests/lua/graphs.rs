//! What each of the compiler's passes makes of a small function, as `--jit-dump` prints it.
//!
//! A script in `graphs/` says what is to be seen in its function `f`, and calls that where it cannot be inlined.
//! Its `.txt` has the graph of `f` before the pass and after it. `UPDATE_EXPECT=1` writes those anew.

use std::path::Path;

use crate::sandbox::Sandbox;

fn check(name: &str, command: &str, pass: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lua/graphs").join(name);
    let script = std::fs::read_to_string(path.with_extension("lua")).unwrap();
    let sandbox = Sandbox::new().with_file("s.lua", &script);
    let outcome = sandbox.run(&format!("{command} --jit-eager --jit-dump s.lua"));
    assert_eq!((outcome.code, outcome.stdout), (0, sandbox.output(&format!("{command} --no-jit s.lua"))));

    let line = 2 + script.lines().position(|line| line.starts_with("local function f(")).unwrap();
    let heading = format!("function at s.lua:{line} after ");
    let graphs: Vec<_> =
        outcome.stderr.split("jit: ").filter_map(|dump| dump.strip_prefix(&heading)).collect();
    let last = graphs.iter().rposition(|graph| graph.starts_with(pass)).expect("the pass changes the graph");
    let first = if pass == "translation" { last } else { last - 1 };
    let text = graphs[first..=last].concat();
    let text = regex::Regex::new(r"call_c \d+").unwrap().replace_all(&text, "call_c ADDRESS");
    expect_test::expect_file![path.with_extension("txt")].assert_eq(&text);
}

macro_rules! graphs {
    ($($name:ident: $command:literal, $pass:literal;)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), $command, $pass);
        }
    )*};
}

graphs! {
    repeated_loads: "lua5.4", "translation";
    impossible_type: "lua5.4", "translation";
    c_call: "lua --profile luajit", "translation";
    nested_tables: "lua5.4", "escape";
    late_escape: "lua5.4", "escape";
    table_in_loop: "lua5.4", "escape";
    local_closure: "lua5.4", "escape";
    c_struct: "lua --profile luajit", "escape";
    carried_pointer: "lua --profile luajit", "escape";
    carried_types: "lua5.4", "types";
    whole_floats: "lua5.1", "ranges";
    invariant_field: "lua5.4", "hoisting";
    written_field: "lua5.4", "hoisting";
    array_sum: "lua5.4", "bounds";
    hoisted_twice: "lua5.4", "redundancy";
    short_loop: "lua5.4", "polls";
    scaled_array: "lua5.4", "vectors";
}
