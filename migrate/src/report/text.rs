//! The report for people.

use std::io::{Result, Write};

use super::{Report, Verdict};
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
    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        self.write_findings(out)?;
        self.write_summary(out)
    }

    /// A line for each rule that has findings, the commonest first, then a summary.
    pub fn write_by_rule(&self, out: &mut dyn Write) -> Result<()> {
        let mut tallies = Vec::from_iter(self.tallies());
        tallies.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.findings));
        if !tallies.is_empty() {
            writeln!(out, "{:20} {:>8} {:>8} {:>6}", "Rule", "Findings", "Fixable", "Files")?;
        }
        for (rule, tally) in tallies {
            writeln!(
                out,
                "{:20} {:8} {:8} {:6}  {}",
                rule.to_string(),
                tally.findings,
                tally.fixable,
                tally.files,
                rule.summary()
            )?;
        }
        self.write_summary(out)
    }

    fn write_findings(&self, out: &mut dyn Write) -> Result<()> {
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

    fn write_summary(&self, out: &mut dyn Write) -> Result<()> {
        let ([old, new], count) = (&self.labels, self.findings().count());
        for note in &self.notes {
            writeln!(out, "Note: {}.", printable(note.as_bytes()))?;
        }
        for path in &self.new_only {
            writeln!(
                out,
                "Note: {} does not compile on {old}, and does on {new}.",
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
        let subject = if self.is_about_host { format!("For {new}") } else { format!("From {old} to {new}") };
        let left = if self.changed.is_empty() { "" } else { " left" };
        write!(
            out,
            "{subject}: {found}{left} in {} ({})",
            counted(self.checked_files, "file"),
            counted(self.checked_lines, "line")
        )?;
        let fixable = self
            .findings()
            .filter(|finding| finding.has_fix() && finding.certainty >= Certainty::Likely)
            .count();
        if fixable > 0 {
            write!(out, "; --fix can fix {fixable}")?;
        }
        if self.hidden > 0 {
            write!(out, "; --possible shows {} more", self.hidden)?;
        }
        if self.accepted > 0 {
            write!(out, "; the baseline accepts {} more", self.accepted)?;
        }
        writeln!(out, ".")?;
        if let Some(trace) = self
            .trace
            .as_ref()
            .filter(|trace| self.verdict.as_ref().is_none_or(|verdict| verdict.ending != trace.ending))
        {
            let complaint =
                trace.complaint.as_ref().map_or(String::new(), |complaint| format!(" ({complaint})"));
            let name = if self.verdict.is_some() { "traced run" } else { "run" };
            writeln!(out, "The {name} on {old}: {}{complaint}.", trace.ending)?;
        }
        if let Some(verdict) = &self.verdict {
            self.write_verdict(verdict, out)?;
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

    fn write_verdict(&self, verdict: &Verdict, out: &mut dyn Write) -> Result<()> {
        let [old, new] = &self.labels;
        let complaint =
            verdict.old_complaint.as_ref().map_or(String::new(), |complaint| format!(" ({complaint})"));
        writeln!(out, "The run on {old}: {}{complaint}.", verdict.ending)?;
        if verdict.varying_lines > 0 {
            writeln!(
                out,
                "What changes from run to run was not compared, in {}.",
                counted(verdict.varying_lines, "line")
            )?;
        }
        if let Some(undoing) = &verdict.undone {
            let place = printable(format!("{}:{}", undoing.file, undoing.line).as_bytes());
            writeln!(
                out,
                "Every file was put back: the fix for {} at {place} changes the run on {old}.",
                undoing.rule
            )?;
            writeln!(out, "    before, it {}\n    after, it {}", undoing.before, undoing.after)?;
            if [&undoing.before, &undoing.after].iter().any(|deed| deed.starts_with("writes")) {
                writeln!(out, "If that file is built from the sources, --exclude leaves it out.")?;
            }
            return Ok(());
        }
        if let Some(matched) = verdict.matched_before {
            writeln!(
                out,
                "No fix that keeps {old} changes it. Without the fixes it {} on {new}.",
                if matched { "was the same" } else { "differed" }
            )?;
        }
        match &verdict.parting {
            None if verdict.misses_the_code => {
                writeln!(out, "It runs none of the checked files, which proves nothing.")?
            }
            None if verdict.old_succeeds => {
                writeln!(out, "On {new} its output, its files and its exit status are the same.")?
            }
            None => writeln!(out, "It fails on both versions, which proves nothing.")?,
            Some([was, is]) => {
                let outcome = if verdict.new_succeeds { "succeeds, but differs" } else { "differs" };
                writeln!(out, "On {new} it {outcome}:\n    {old} {was}\n    {new} {is}")?;
                verdict
                    .complaint
                    .iter()
                    .try_for_each(|complaint| writeln!(out, "    {new} says: {complaint}"))?;
                let mut findings = self.files.iter().flat_map(|file| &file.findings);
                if findings.all(|finding| finding.certainty == crate::Certainty::Possible)
                    && verdict.old_succeeds
                {
                    writeln!(out, "If the order of `pairs` is the cause, --shuffle-pairs finds the loop.")?;
                }
            }
        }
        Ok(())
    }
}
