//! The report for people.

use std::fmt::Write;

use super::Report;
use crate::text::Lines;
use crate::{Certainty, Finding};

/// So much of a long line is shown on each side of where a finding starts.
const CONTEXT: usize = 80;

/// Bytes as text that cannot command a terminal.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\u{FEFF}', "").replace(|c: char| c.is_control(), " ")
}

/// The first line of a finding, around it: what comes before, the finding itself, and what follows.
pub(super) fn excerpt(text: &[u8], lines: &Lines, finding: &Finding) -> [String; 3] {
    let (line, start) = (lines.span(lines.number(finding.span.start)).range(), finding.span.start as usize);
    let last = line.end.min(start + CONTEXT).max(start);
    let end = (finding.span.end as usize).min(last);
    [
        text[line.start.max(start.saturating_sub(CONTEXT))..start].trim_ascii_start(),
        &text[start..end],
        &text[end..last],
    ]
    .map(printable)
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Report {
    /// Each finding, then a summary.
    pub fn to_text(&self) -> String {
        let mut out = String::new();
        self.write_findings(&mut out)
            .and_then(|()| self.write_summary(&mut out))
            .expect("a string takes any text");
        out
    }

    fn write_findings(&self, out: &mut String) -> std::fmt::Result {
        for file in &self.files {
            let (lines, path) = (Lines::new(&file.text), printable(file.path.as_os_str().as_encoded_bytes()));
            for finding in &file.findings {
                let ((line, column), [before, own, after]) =
                    (lines.position(finding.span.start), excerpt(&file.text, &lines, finding));
                let notes = [(finding.is_traced, ", seen in the run"), (finding.has_fix(), ", fixable")];
                let notes: String =
                    notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)).collect();
                writeln!(out, "{path}:{line}:{column}: {} ({}{notes})", finding.rule, finding.certainty)?;
                writeln!(out, "    {before}{own}{after}")?;
                writeln!(
                    out,
                    "    {}{}",
                    " ".repeat(before.chars().count()),
                    "^".repeat(own.chars().count().max(1))
                )?;
                for (label, behaviour) in self.labels.iter().zip(&finding.behaviour) {
                    writeln!(out, "    {label} {}", printable(behaviour.as_bytes()))?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn write_summary(&self, out: &mut String) -> std::fmt::Result {
        let ([old, new], count) = (&self.labels, self.findings().count());
        for path in &self.skipped {
            writeln!(
                out,
                "Skipped {}: it does not compile on {old}, and does on {new}.",
                printable(path.as_os_str().as_encoded_bytes())
            )?;
        }
        if !self.changed.is_empty() {
            let verb = if self.diff.is_empty() { "Fixed" } else { "Would fix" };
            writeln!(
                out,
                "{verb} {}, writing {}:",
                counted(self.fixed, "finding"),
                counted(self.changed.len(), "file")
            )?;
            self.changed.iter().try_for_each(|path| {
                writeln!(out, "    {}", printable(path.as_os_str().as_encoded_bytes()))
            })?;
        }
        let found = match count {
            0 => "no findings".into(),
            _ => counted(count, "finding"),
        };
        let left = if self.changed.is_empty() { "" } else { " left" };
        write!(
            out,
            "From {old} to {new}: {found}{left} in {} ({})",
            counted(self.checked_files, "file"),
            counted(self.checked_lines, "line")
        )?;
        let fixable = self
            .findings()
            .filter(|finding| finding.has_fix() && finding.certainty == Certainty::Certain)
            .count();
        if fixable > 0 {
            write!(out, "; --fix can fix {fixable}")?;
        }
        if self.hidden > 0 {
            write!(out, "; --possible shows {} more", self.hidden)?;
        }
        writeln!(out, ".")?;
        if let Some(trace) = &self.trace {
            let complaint =
                trace.complaint.as_ref().map_or(String::new(), |complaint| format!(" ({complaint})"));
            writeln!(out, "The run on {old}: {}{complaint}.", trace.ending)?;
        }
        if let Some(verdict) = &self.verdict {
            match &verdict.parting {
                None => writeln!(out, "On {new} its output and exit status are the same.")?,
                Some([was, is]) => {
                    writeln!(out, "On {new} it differs:\n    {old} {was}\n    {new} {is}")?;
                    verdict
                        .complaint
                        .iter()
                        .try_for_each(|complaint| writeln!(out, "    {new} says: {complaint}"))?;
                }
            }
        }
        if let Some(trace) = &self.trace {
            let share = (100 * trace.lines_run).checked_div(trace.lines).unwrap_or(0);
            let (lines, files) = (counted(trace.lines, "line"), counted(self.checked_files, "file"));
            writeln!(
                out,
                "The run covered {} of {lines} of code ({share}%), in {} of {files}.",
                trace.lines_run, trace.files_run
            )?;
        }
        Ok(())
    }
}
