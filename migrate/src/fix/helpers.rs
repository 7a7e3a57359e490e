//! The helper module, which is put together from those sections of `helpers.lua` that fixes call.

use std::collections::BTreeSet;

use semantics::Rules;

use crate::Pair;

const SECTIONS: &str = include_str!("helpers.lua");
const HEADING: &str = "-- Helpers that keep the behaviour of Lua ";
const ENDING: &str = "return M\n";

struct Section {
    /// How code refers to it: `M.name`, or the name of a local.
    name: &'static str,
    text: &'static str,
}

/// The rows that the headings of sections may name.
fn holds(row: &str, rules: &Rules) -> bool {
    macro_rules! rows {
        ($($area:ident.$row:ident),*) => {
            match row {
                $(stringify!($row) => rules.$area.$row,)*
                "any_ipairs_metamethod" => {
                    rules.library.ipairs_metamethod || rules.library.compat_ipairs_metamethod
                }
                _ => panic!("helpers.lua names the unknown row {row}"),
            }
        };
    }
    rows!(
        number.integers,
        number.reads_inf_and_nan,
        number.floored_modulo,
        number.floats_round_trip,
        runtime.table_len_metamethod,
        runtime.eq_needs_same_handler,
        data.table_metamethods,
        data.quotes_control_characters,
        data.empty_match_after_match,
        library.pairs_metamethod,
        library.iterates_any_value,
        library.running_reports_main,
        system.describes_exit
    )
}

/// Whether a file is a helper module, which is not to be checked.
pub(crate) fn is_helper_module(text: &[u8]) -> bool {
    text.starts_with(HEADING.as_bytes())
}

impl Pair {
    /// Its name. What it does depends on the old version alone.
    pub(crate) fn helper_module(&self) -> String {
        format!("lua{}_compat", self.labels()[0].replace(|c: char| !c.is_ascii_alphanumeric(), ""))
    }

    fn sections(&self) -> impl Iterator<Item = Section> {
        SECTIONS.split("\n--- ").skip(1).filter_map(|section| {
            let (heading, text) = section.split_once('\n')?;
            let mut words = heading.split(' ');
            let (name, condition) = (words.next()?, words.next().zip(words.next()));
            condition
                .is_none_or(|(word, row)| holds(row, &self.old) == (word == "when"))
                .then_some(Section { name, text })
        })
    }

    pub(crate) fn has_helper(&self, name: &str) -> bool {
        self.sections().any(|section| section.name.strip_prefix("M.") == Some(name))
    }

    /// The module with these helpers. What is in an `existing` one stays as it is.
    pub(crate) fn helper_source(&self, helpers: &BTreeSet<String>, existing: Option<&str>) -> Option<String> {
        let mut wanted: BTreeSet<_> = helpers.iter().map(|name| format!("M.{name}")).collect();
        let mut chosen = Vec::new();
        // A section refers only to those before it.
        for section in self.sections().collect::<Vec<_>>().into_iter().rev() {
            if wanted.iter().any(|word| {
                word.strip_prefix(section.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            }) {
                let code = section.text.lines().filter(|line| !line.trim_start().starts_with("--"));
                wanted.extend(
                    code.flat_map(|line| {
                        line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')
                    })
                    .map(String::from),
                );
                chosen.push(section.text);
            }
        }
        let fresh = format!(
            "{HEADING}{} on any version. `moonphase migrate` wrote them.\nlocal M = {{}}\n\n{ENDING}",
            self.labels()[0]
        );
        let source = existing.unwrap_or(&fresh);
        let (body, ending) = source.split_at(source.rfind(ENDING.trim_end())?);
        let is_new = |text: &&&str| {
            text.lines().find(|line| !line.starts_with("--")).is_some_and(|first| !source.contains(first))
        };
        let added: String =
            chosen.iter().rev().filter(is_new).map(|text| format!("{}\n\n", text.trim_end())).collect();
        Some(format!("{body}{added}{ending}"))
    }
}

#[cfg(test)]
mod tests {
    use semantics::LuaVersion;
    use strum::IntoEnumIterator;

    use super::*;
    use crate::pair::open_state;

    #[test]
    fn each_helper_loads_alone_on_every_version() {
        let all = || LuaVersion::iter().map(|version| Rules::new(version, true));
        for old in all() {
            let pair = Pair::new(old, old);
            for name in pair.sections().filter_map(|section| section.name.strip_prefix("M.")) {
                let source = pair.helper_source(&[name.to_owned()].into(), None).unwrap();
                assert_eq!(pair.helper_source(&[name.to_owned()].into(), Some(&source)).unwrap(), source);
                let test = format!("local M = (function() {source} end)() assert(M.{name})");
                for rules in all() {
                    let mut lua = open_state(rules, None);
                    assert_eq!(lua.load_bytes(test.as_bytes(), b"=", None), vm::Status::Ok, "{test}");
                    assert_eq!(lua.pcall(0, vm::Results::Exactly(0), None), vm::Status::Ok, "{test}");
                }
            }
        }
    }
}
