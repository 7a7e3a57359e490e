//! The report for programs: JSON, and SARIF 2.1.0.

use std::collections::BTreeSet;
use std::io::{Result, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::text::excerpt;
use super::{FileReport, Report};
use crate::text::Lines;
use crate::{Certainty, Finding};

/// A finding with where it is: its first line and column, those after its end, and its line of code.
struct Placed<'a> {
    file: &'a FileReport,
    finding: &'a Finding,
    start: (u32, usize),
    end: (u32, usize),
    excerpt: String,
}

fn names(paths: &[PathBuf]) -> Value {
    paths.iter().map(|path| path.to_string_lossy()).collect()
}

/// Stands in a document for the list that [`write_with_list`] fills.
const LIST: &str = "\0list";

/// Writes `document` with `items` in the place of [`LIST`], one at a time, so that they are never all in memory.
fn write_with_list(out: &mut dyn Write, document: &Value, items: impl Iterator<Item = Value>) -> Result<()> {
    let text = format!("{document:#}\n");
    let (head, tail) = text.split_once(&Value::from(LIST).to_string()).expect("the document has the list");
    let indentation: String =
        head.lines().last().unwrap_or_default().chars().take_while(|&c| c == ' ').collect();
    write!(out, "{head}[")?;
    let mut separator = "";
    for item in items {
        write!(out, "{separator}{}", format!("\n{item:#}").replace('\n', &format!("\n{indentation}  ")))?;
        separator = ",";
    }
    if !separator.is_empty() {
        write!(out, "\n{indentation}")?;
    }
    write!(out, "]{tail}")
}

fn uri(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        _ if std::path::is_separator(byte.into()) => "/".into(),
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    if path.is_absolute() { format!("file://{escaped}") } else { escaped }
}

impl Report {
    fn placed(&self) -> impl Iterator<Item = Placed<'_>> {
        self.files.iter().flat_map(|file| {
            let lines = Lines::new(&file.text);
            file.findings.iter().map(move |finding| {
                let [start, end] =
                    [finding.span.start, finding.span.end].map(|offset| lines.position(offset));
                Placed { file, finding, start, end, excerpt: excerpt(&file.text, &lines, finding).concat() }
            })
        })
    }

    /// One object, whose fields the manual lists.
    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        let findings = self.placed().map(|Placed { file, finding, start, end, excerpt }| {
            json!({
                "file": file.path.to_string_lossy(),
                "line": start.0, "column": start.1, "end_line": end.0, "end_column": end.1,
                "rule": finding.rule, "certainty": finding.certainty, "excerpt": excerpt,
                "old": finding.behaviour[0], "new": finding.behaviour[1],
                "traced": finding.is_traced, "fixable": finding.has_fix(),
            })
        });
        let verdict = self.verdict.as_ref().map(|verdict| {
            let side = |index: usize| verdict.parting.as_ref().map(|parting| &parting[index]);
            json!({
                "matches": verdict.matches(), "old_succeeds": verdict.old_succeeds, "new_succeeds": verdict.new_succeeds,
                "matched_before": verdict.matched_before, "varying_lines": verdict.varying_lines, "undone": verdict.undone,
                "old": side(0), "new": side(1), "complaint": verdict.complaint,
            })
        });
        let report = json!({
            "from": self.labels[0], "to": self.labels[1],
            "files": self.checked_files, "lines": self.checked_lines,
            "findings": LIST, "rules": self.tallies(), "hidden": self.hidden, "accepted": self.accepted,
            "errors": self.errors, "notes": self.notes,
            "skipped": names(&self.new_only), "fixed": self.fixed, "changed": names(&self.changed),
            "trace": self.trace, "verification": verdict,
        });
        write_with_list(out, &report, findings)
    }

    /// A log with one run. A certain finding is an error, and any other a warning.
    pub fn write_sarif(&self, out: &mut dyn Write) -> Result<()> {
        let [old, new] = &self.labels;
        let language = if self.is_about_host { "" } else { "Lua " };
        let rules: BTreeSet<_> = self.findings().map(|finding| finding.rule).collect();
        let rules = rules.into_iter().map(|rule| {
            json!({
                "id": rule,
                "shortDescription": { "text": rule.summary() },
                "fullDescription": { "text": rule.advice() },
            })
        });
        let results = self.placed().map(|Placed { file, finding, start, end, excerpt }| {
            let region = json!({
                "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1,
            });
            let [was, is] = &finding.behaviour;
            json!({
                "ruleId": finding.rule,
                "level": if finding.certainty == Certainty::Certain { "error" } else { "warning" },
                "message": { "text": format!("{language}{old} {was}; {language}{new} {is}.") },
                "locations": [{ "physicalLocation": {
                    "artifactLocation": { "uri": uri(&file.path) },
                    "region": region,
                    "contextRegion": { "startLine": start.0, "endLine": end.0, "snippet": { "text": excerpt } },
                } }],
            })
        });
        let notifications =
            self.errors.iter().map(|error| json!({ "level": "error", "message": { "text": error } }));
        let run = json!({
            "tool": { "driver": {
                "name": "moonphase migrate",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": self.errors.is_empty(),
                "toolExecutionNotifications": notifications.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": LIST,
        });
        write_with_list(out, &json!({ "version": "2.1.0", "runs": [run] }), results)
    }
}
