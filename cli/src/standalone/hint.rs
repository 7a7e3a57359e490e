//! The hint that follows a syntax error which another version would not have found.

use std::io::{self, IsTerminal};

use crate::target;
use semantics::{LuaVersion, Rules};
use strum::IntoEnumIterator;
use vm::{Lua, Status};

use super::console;

/// On a terminal, names the other versions on which `load` succeeds, and suggests the nearest.
pub fn suggest_version(program: &[u8], rules: &Rules, load: impl Fn(&mut Lua) -> Status) {
    if !io::stderr().is_terminal() {
        return;
    }
    let accepts = |version| load(&mut Lua::new(Rules::new(version, rules.strict))) == Status::Ok;
    let others: Vec<_> =
        LuaVersion::iter().filter(|&other| other != rules.version && accepts(other)).collect();
    if let Some(hint) = wording(rules.version, &others) {
        console::complain(Some(program), hint.as_bytes());
    }
}

fn wording(running: LuaVersion, others: &[LuaVersion]) -> Option<String> {
    let nearest = others.iter().min_by_key(|&&other| (other as u8).abs_diff(running as u8))?;
    let names: Vec<&str> = others.iter().map(Into::into).collect();
    let list = match names.split_last()? {
        (only, []) => only.to_string(),
        (last, earlier) => format!("{} and {last}", earlier.join(", ")),
    };
    Some(format!(
        "hint: this is Lua {running}, but the code is valid in {list}: try {} {nearest}",
        target::OPTION
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use LuaVersion::*;

    #[test]
    fn lists_the_versions_and_suggests_the_nearest() {
        assert_eq!(wording(V54, &[]), None);
        assert_eq!(
            wording(V54, &[V51]).unwrap(),
            "hint: this is Lua 5.4, but the code is valid in 5.1: try --version-target 5.1"
        );
        assert_eq!(
            wording(V51, &[V53, V54, V55]).unwrap(),
            "hint: this is Lua 5.1, but the code is valid in 5.3, 5.4 and 5.5: try --version-target 5.3"
        );
    }
}
