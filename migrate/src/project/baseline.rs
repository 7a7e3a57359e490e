//! The findings that a project has accepted for now, so that only new ones fail its checks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use output::{Output, Replaces};
use serde::{Deserialize, Serialize};

use crate::Finding;
use crate::report::Report;
use crate::text::Lines;

const FORMAT: u32 = 1;
/// So much of a line tells a finding from others.
const LONGEST_LINE: usize = 200;

/// For each file, each rule and each line of code: how many findings there are. So lines may move.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Baseline {
    moonphase_baseline: u32,
    files: BTreeMap<String, BTreeMap<String, BTreeMap<String, usize>>>,
}

/// The name of a file, from the folder of the baseline.
fn name_of(file: &Path, baseline: &Path) -> String {
    let real = |path: &Path| fs::canonicalize(Path::new(".").join(path)).unwrap_or_default();
    let (file, folder) = (real(file), real(baseline.parent().unwrap_or(Path::new(""))));
    let shared = file.iter().zip(&folder).take_while(|(a, b)| a == b).count();
    let way: PathBuf =
        folder.iter().skip(shared).map(|_| "..".as_ref()).chain(file.iter().skip(shared)).collect();
    String::from_utf8_lossy(&output::with_slashes(&way)).into()
}

fn code_of(text: &[u8], lines: &Lines, finding: &Finding) -> String {
    let code = &text[lines.code(lines.number(finding.span.start)).range()];
    String::from_utf8_lossy(&code[..code.len().min(LONGEST_LINE)]).into()
}

fn parse(text: &[u8]) -> serde_json::Result<Baseline> {
    serde_json::from_slice(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text))
}

impl Report {
    /// Accepts all of its findings, in a baseline at `path`. That keeps what it has of other files and rules.
    pub fn write_baseline(&self, path: &Path) -> Result<()> {
        let earlier = fs::read(path).ok().and_then(|text| parse(&text).ok()).unwrap_or_default();
        let mut baseline = Baseline { moonphase_baseline: FORMAT, ..earlier };
        for file in &self.checked_paths {
            let rules = baseline.files.get_mut(&name_of(file, path));
            rules.into_iter().for_each(|rules| {
                rules.retain(|rule, _| rule.parse().is_ok_and(|rule| !self.rules.contains(&rule)))
            });
        }
        baseline.files.retain(|name, rules| !rules.is_empty() && path.with_file_name(name).exists());
        for file in &self.files {
            let (rules, lines) =
                (baseline.files.entry(name_of(&file.path, path)).or_default(), Lines::new(&file.text));
            for finding in &file.findings {
                let codes = rules.entry(finding.rule.to_string()).or_default();
                *codes.entry(code_of(&file.text, &lines, finding)).or_default() += 1;
            }
        }
        let output =
            Output::new(path, Replaces::Earlier { kind: "a baseline", test: &|text| parse(text).is_ok() });
        let text = serde_json::to_string_pretty(&baseline)? + "\n";
        output.write(text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Leaves out the findings that the baseline at `path` accepts.
    pub fn apply_baseline(&mut self, path: &Path) -> Result<()> {
        let cannot_read = || format!("cannot read the baseline {}", path.display());
        let mut baseline = parse(&fs::read(path).with_context(cannot_read)?).with_context(cannot_read)?;
        ensure!(
            baseline.moonphase_baseline == FORMAT,
            "the baseline {} is of a later release",
            path.display()
        );
        for file in &mut self.files {
            let Some(rules) = baseline.files.get_mut(&name_of(&file.path, path)) else { continue };
            let lines = Lines::new(&file.text);
            file.findings.retain(|finding| {
                let codes = rules.get_mut(&finding.rule.to_string());
                let left = codes.and_then(|codes| codes.get_mut(&code_of(&file.text, &lines, finding)));
                let is_accepted = left.filter(|left| **left > 0).map(|left| *left -= 1).is_some();
                self.accepted += usize::from(is_accepted);
                !is_accepted
            });
        }
        self.files.retain(|file| !file.findings.is_empty());
        Ok(())
    }
}
