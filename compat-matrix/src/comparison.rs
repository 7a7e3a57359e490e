//! Shows where the runs of one script on several versions or dialects part.

use std::fmt;
use std::sync::LazyLock;

use imara_diff::{Algorithm, Diff, InternedInput};
use regex::Regex;

use crate::observation::readable;
use crate::versions::group;
use crate::{Language, LanguageSet, Observation};

/// How many shared lines are shown at each end of a run of them.
const CONTEXT: usize = 3;

/// Output, errors and exit status on each version. It displays as a report.
pub struct Comparison {
    versions: Vec<Language>,
    /// A heading, and a text for each version.
    aspects: [(&'static str, Vec<String>); 3],
}

impl Comparison {
    /// Compares `runs`, disregarding addresses, and stack tracebacks unless `tracebacks` is set.
    pub fn new(runs: &[(Language, Observation)], tracebacks: bool) -> Self {
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\w: |file \()0x[0-9a-f]{6,}").unwrap());
        static TRACEBACK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"stack traceback:\n(\t.*\n)*").unwrap());

        let aspect = |text: &dyn Fn(&Observation) -> String| {
            runs.iter().map(|(_, run)| ADDRESS.replace_all(&text(run), "${1}0x...").into_owned()).collect()
        };
        let errors = |run: &Observation| match tracebacks {
            true => run.errors.clone(),
            false => TRACEBACK.replace_all(&run.errors, "").into_owned(),
        };
        let aspects = [
            ("output", aspect(&|run| readable(&run.output))),
            ("errors", aspect(&errors)),
            ("ending", aspect(&|run| format!("{}\n", run.ending))),
        ];
        Self { versions: runs.iter().map(|&(version, _)| version).collect(), aspects }
    }

    /// Whether every version did the same.
    pub fn agrees(&self) -> bool {
        self.parties().len() == 1
    }

    /// The sets of versions that did the same.
    fn parties(&self) -> Vec<LanguageSet> {
        let behaviour = |i: usize| self.aspects.each_ref().map(|(_, texts)| &texts[i]);
        let groups = group(self.versions.iter().enumerate().map(|(i, &version)| (version, behaviour(i))));
        groups.into_iter().map(|(versions, _)| versions.into_iter().collect()).collect()
    }

    /// The lines of `texts` with their labels: none for a line that all share, else the versions that have it.
    fn label_lines(&self, texts: &[String]) -> Vec<(String, String)> {
        let texts: Vec<Vec<&str>> = texts.iter().map(|text| text.split_inclusive('\n').collect()).collect();
        let mut labelled = Vec::new();
        for stretch in align(&texts) {
            match stretch {
                Stretch::Shared(lines) => labelled.extend(abridge(lines).map(|line| (String::new(), line))),
                Stretch::Parted(variants) => {
                    for (versions, lines) in group(self.versions.iter().copied().zip(variants)) {
                        let label = versions.into_iter().collect::<LanguageSet>().to_string();
                        labelled.extend(lines.is_empty().then(|| (label.clone(), "(nothing)".into())));
                        labelled.extend(lines.iter().map(|line| (label.clone(), display_line(line))));
                    }
                }
            }
        }
        labelled
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections = self.aspects.each_ref().map(|(heading, texts)| (heading, self.label_lines(texts)));
        let labels = sections.iter().flat_map(|(_, lines)| lines).map(|(label, _)| label.len());
        let width = labels.max().unwrap_or(0);
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(f, "{heading}")?;
            for (label, line) in lines {
                writeln!(f, "  {label:width$} | {line}")?;
            }
        }
        match &self.parties()[..] {
            [all] => writeln!(f, "\nThe same on {all}."),
            parties => {
                let names: Vec<_> = parties.iter().map(LanguageSet::to_string).collect();
                writeln!(f, "\n{} behaviours: {}.", names.len(), names.join(", "))
            }
        }
    }
}

/// A run of lines in several texts.
enum Stretch<'a> {
    Shared(&'a [&'a str]),
    /// What each text has instead.
    Parted(Vec<&'a [&'a str]>),
}

/// Splits `texts` at the lines of the first that a diff finds in every other.
fn align<'a>(texts: &'a [Vec<&'a str>]) -> Vec<Stretch<'a>> {
    let first = &texts[0];
    let mut matches: Vec<Vec<_>> = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        // Most versions print what a neighbour does.
        let known = texts[..index].iter().position(|earlier| earlier == text);
        matches.push(known.map_or_else(|| matching_lines(first, text), |earlier| matches[earlier].clone()));
    }
    let anchors = (0..first.len())
        .filter_map(|line| matches.iter().map(|found| found[line]).collect::<Option<Vec<_>>>());
    let ends: Vec<_> = texts.iter().map(Vec::len).collect();

    let mut stretches = Vec::new();
    let mut next = vec![0; texts.len()];
    let mut shared_start = 0;
    for anchor in anchors.chain([ends]) {
        if anchor != next {
            stretches.push(Stretch::Shared(&first[shared_start..next[0]]));
            stretches
                .push(Stretch::Parted((0..texts.len()).map(|i| &texts[i][next[i]..anchor[i]]).collect()));
            shared_start = anchor[0];
        }
        next = anchor.iter().map(|line| line + 1).collect();
    }
    stretches.push(Stretch::Shared(&first[shared_start..]));
    stretches
}

/// For each line of `old`, where `new` keeps it.
fn matching_lines(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    if old == new {
        return (0..old.len()).map(Some).collect();
    }
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut kept = (0..new.len()).filter(|&line| !diff.is_added(line as u32));
    (0..old.len() as u32).map(|line| if diff.is_removed(line) { None } else { kept.next() }).collect()
}

fn abridge(lines: &[&str]) -> impl Iterator<Item = String> {
    let hidden = lines.len().checked_sub(2 * CONTEXT).filter(|&hidden| hidden > 1);
    let (head, tail) = match hidden {
        Some(hidden) => (&lines[..CONTEXT], &lines[CONTEXT + hidden..]),
        None => (lines, &[][..]),
    };
    let gap = hidden.map(|hidden| format!("({hidden} more lines that all share)"));
    head.iter().map(|line| display_line(line)).chain(gap).chain(tail.iter().map(|line| display_line(line)))
}

fn display_line(line: &str) -> String {
    line.strip_suffix('\n').map_or_else(|| format!("{line} (no newline)"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Ending;

    fn compare(runs: &[(&str, &str)]) -> Comparison {
        let runs = runs.iter().map(|&(output, errors)| {
            let ending = Ending::Exit((!errors.is_empty()).into());
            Observation { output: output.into(), errors: errors.into(), ending }
        });
        Comparison::new(&Language::catalogued().zip(runs).collect::<Vec<_>>(), false)
    }

    #[test]
    fn labels_only_the_lines_that_differ() {
        let comparison =
            compare(&[("a\n1\nz\n", ""), ("a\n1\nz\n", ""), ("a\n1.0\nextra\nz\n", "lua: oops\n")]);
        let expected = "\
output
          | a
  5.1-5.2 | 1
  5.3     | 1.0
  5.3     | extra
          | z
errors
  5.1-5.2 | (nothing)
  5.3     | lua: oops
ending
  5.1-5.2 | exit status 0
  5.3     | exit status 1

2 behaviours: 5.1-5.2, 5.3.
";
        assert_eq!(comparison.to_string(), expected);
    }

    #[test]
    fn addresses_and_tracebacks_are_no_difference() {
        let first = ("table: 0x55aa0010\n", "lua: oops\nstack traceback:\n\t[C]: ?\n");
        let second = ("table: 0x7f001234\n", "lua: oops\nstack traceback:\n\t[C]: in ?\n");
        assert!(compare(&[first, second]).agrees());
        assert!(!compare(&[("0x55aa0010", ""), ("0x7f001234", "")]).agrees());
    }

    #[test]
    fn long_agreements_are_abridged() {
        let text = "same\n".repeat(100);
        assert!(compare(&[(&text, ""), (&text, "")]).to_string().contains("(94 more lines that all share)"));
    }
}
