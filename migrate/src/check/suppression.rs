//! Comments that silence findings: `-- moonphase: ignore [RULE, ...]` and `-- moonphase: ignore-file [RULE, ...]`.

use frontends::tree::{Span, Statement};
use memchr::memmem;

use super::File;
use crate::finding::Finding;
use crate::text::{Lines, indentation};

const MARK: &[u8] = b"moonphase:";
/// Starts the helpers that a fix has put in a file.
pub(crate) const HELPERS_MARK: &str = "moonphase: helpers";

/// A comment after code speaks of its line. One on a line of its own speaks of the line of the next token.
pub(super) fn apply(file: &File, findings: &mut Vec<Finding>) {
    if findings.is_empty() || memmem::find(file.text, MARK).is_none() {
        return;
    }
    if let Some(helpers) = file.helpers_block() {
        findings.retain(|finding| !(helpers.start..helpers.end).contains(&finding.span.start));
    }
    let lines = Lines::new(file.text);
    let mut silenced = foldhash::HashMap::<Option<u32>, Vec<Vec<&str>>>::default();
    for (gap, comment) in file.comments() {
        let body = str::from_utf8(file.bytes(comment))
            .unwrap_or_default()
            .trim_start_matches(['-', '[', '=', ' ', '\t']);
        let Some(request) = body.as_bytes().starts_with(MARK).then(|| &body[MARK.len()..]) else { continue };
        // A reason may follow in parentheses or after two dashes.
        let request =
            request.split(['(', ']']).next().and_then(|text| text.split("--").next()).unwrap_or_default();
        let mut words = request.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let line = lines.number(if indentation(file.text, comment.start).is_some() {
            gap.end
        } else {
            comment.start
        });
        match words.next() {
            Some("ignore") => silenced.entry(Some(line)).or_default().push(words.collect()),
            Some("ignore-file") => silenced.entry(None).or_default().push(words.collect()),
            _ => {}
        }
    }
    findings.retain(|finding| {
        let requests =
            [None, Some(lines.number(finding.span.start))].into_iter().filter_map(|line| silenced.get(&line));
        !requests.flatten().any(|rules| rules.is_empty() || rules.contains(&&*finding.rule.to_string()))
    });
}

impl File<'_> {
    /// From the end of the mark: the statements that define helpers, up to an empty line or the mark of their end.
    pub fn helpers_block(&self) -> Option<Span> {
        memmem::find(self.text, HELPERS_MARK.as_bytes())?;
        let is_mark = |comment: &Span| memmem::find(self.bytes(*comment), HELPERS_MARK.as_bytes()).is_some();
        let mark = self.comments().map(|(_, comment)| comment).find(is_mark)?;
        let mut block = Span { start: mark.end, end: mark.end };
        for statement in
            self.tree.main.statements.iter().filter(|statement| self.token(statement.first).start >= mark.end)
        {
            let gap = self.bytes(Span { start: block.end, end: self.token(statement.first).start });
            let is_apart = memmem::find(gap, b"--[[").is_some() || Lines::new(gap).has_empty_one();
            if is_apart || !self.defines_helper(statement) {
                break;
            }
            block.end = self.token(statement.last).end;
        }
        (block.start < block.end).then_some(block)
    }

    fn defines_helper(&self, statement: &Statement) -> bool {
        let mut words =
            (statement.first..=statement.last).map(|token| String::from_utf8_lossy(self.spelling(token)));
        let Some(name) =
            words.find(|word| !["local", "function", "do", "_ENV", "=", "_G", ";"].contains(&&**word))
        else {
            return true;
        };
        let prefix = self.pair.helper_prefix() + "_";
        let key = name.strip_prefix(&prefix).unwrap_or(&name).trim_end_matches('_');
        ["bit", "bit32"].contains(&key)
            || self.pair.sections().iter().any(|section| section.name.trim_start_matches("M.") == key)
    }
}
