//! `--shuffle-pairs`.

use std::collections::HashSet;

use crate::sandbox::{Sandbox, VERSIONS};

/// It gets native code, and removes keys as it goes.
const SCRIPT: &str = "
local first
for _ = 1, 50 do
  local t, keys = { 1, 2, 3, 4, a = 1, b = 2, [100] = 3, [true] = 4 }, {}
  for key in pairs(t) do keys[#keys + 1], t[key] = tostring(key), nil end
  first = first or table.concat(keys, ' ')
  assert(#keys == 8 and next(t) == nil and table.concat(keys, ' ') == first)
end
print(first)";

#[test]
fn each_seed_has_its_own_order_in_every_mode() {
    let sandbox = Sandbox::new().with_file("s.lua", SCRIPT);
    for version in VERSIONS {
        let order = |seed, mode| sandbox.output(&format!("lua{version} --shuffle-pairs={seed} {mode} s.lua"));
        assert_eq!(order(1, "--no-jit"), order(1, "--jit-eager"));
        let orders: HashSet<_> = (0..4).map(|seed| order(seed, "")).collect();
        assert_eq!(orders.len(), 4, "{version}");
    }
}

#[test]
fn a_random_seed_is_reported_and_a_bad_one_refused() {
    let sandbox = Sandbox::new().with_file("s.lua", SCRIPT);
    let outcome = sandbox.run("lua --shuffle-pairs s.lua");
    let option = outcome.stderr.trim().strip_prefix("lua: ").unwrap();
    assert_eq!(sandbox.output(&format!("lua {option} s.lua")), outcome.stdout);

    let refused = sandbox.run("lua --shuffle-pairs=often s.lua");
    assert_eq!(refused.stderr, "lua: '--shuffle-pairs' takes a whole number, not 'often'\n");
}
