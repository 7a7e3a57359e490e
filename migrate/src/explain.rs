//! What `moonphase explain` says of a rule, and why some rows of `semantics` have none.

use std::fmt::Write;

use semantics::{LuaVersion, Rules};
use strum::IntoEnumIterator;

use crate::Rule;

fn plainly(value: &str) -> &str {
    match value {
        "true" => "yes",
        "false" => "no",
        other => other,
    }
}

impl Rule {
    /// What it is about, what to do, and the rows that it hangs on with their values.
    pub fn explanation(self) -> String {
        let mut text = format!("{self}: {}\n\n{}\n", self.summary(), self.advice());
        let names = self.rows();
        for (_, row) in Rules::rows().into_iter().filter(|(_, row)| names.contains(&row.name)) {
            let columns: Vec<_> = LuaVersion::iter().zip(&row.values).collect();
            let runs = columns.chunk_by(|a, b| a.1 == b.1).map(|run| {
                let value = plainly(run[0].1);
                match run {
                    [(first, _), .., (last, _)] => format!("{first}-{last} {value}"),
                    _ => format!("{} {value}", run[0].0),
                }
            });
            let dialects =
                row.dialects.iter().map(|(dialect, value)| format!("{dialect} {}", plainly(value)));
            write!(text, "\n  {}\n      {}\n", row.doc, runs.chain(dialects).collect::<Vec<_>>().join("; "))
                .expect("a string takes any text");
        }
        text
    }

    /// Every rule, each on a line with its summary.
    pub fn listing() -> String {
        Self::iter().map(|rule| format!("{:21}{}\n", rule.to_string(), rule.summary())).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_row_has_a_rule_or_a_reason() {
        let rows: BTreeSet<_> = Rules::rows().into_iter().map(|(_, row)| row.name).collect();
        let with_rule: BTreeSet<_> = Rule::iter().flat_map(Rule::rows).collect();
        let with_reason: BTreeSet<_> = include_str!("unreported.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .flat_map(str::split_whitespace)
            .collect();
        let covered: BTreeSet<_> = with_rule.union(&with_reason).copied().collect();
        // A row that is the same on all versions and dialects has nothing to report between them.
        let varying = Rules::rows().into_iter().filter(|(_, row)| {
            row.values.iter().any(|value| *value != row.values[0]) || !row.dialects.is_empty()
        });
        let lacking: Vec<_> =
            varying.map(|(_, row)| row.name).filter(|name| !covered.contains(name)).collect();
        assert!(lacking.is_empty(), "give these rows a rule, or a reason in unreported.txt: {lacking:?}");
        assert_eq!(covered.difference(&rows).next(), None, "there is no such row");
        assert_eq!(
            with_rule.intersection(&with_reason).next(),
            None,
            "it has both a rule and a reason to have none"
        );
    }

    #[test]
    fn each_rule_is_explained_and_in_the_manual() {
        let manual = include_str!("../../docs/migrating.md");
        for rule in Rule::iter() {
            assert!(!rule.advice().is_empty() && rule.explanation().contains(rule.summary()), "{rule}");
            assert!(
                manual.contains(&format!("| `{rule}` | {} |", rule.summary())),
                "docs/migrating.md lacks {rule}"
            );
        }
    }
}
