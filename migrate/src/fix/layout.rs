//! How a file is laid out, for the statements that fixes add to it.

use frontends::tree::{ExprKind, StatementKind};

use crate::check::{File, inner_blocks};
use crate::text::{Lines, indentation};

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// Where statements go that the whole file needs.
    pub top: u32,
    /// What the file calls the helper module, and whether it loads it already.
    pub helper_name: String,
    pub has_import: bool,
    /// It may be started from any folder, so `require` may not find what lies beside it.
    pub is_script: bool,
    /// It may show the number of a line, so no line may move.
    pub keeps_lines: bool,
    pub newline: &'static str,
    /// What follows the statements at the top, where they cannot have lines of their own.
    separator: Option<&'static str>,
}

impl Layout {
    pub fn of(file: &File) -> Self {
        let (text, main) = (file.text, &file.tree.main);
        let module = file.pair.helper_module();
        let import = main.statements.iter().find_map(|statement| match &statement.kind {
            StatementKind::Local { names, values } if names.len() == 1 && values.len() == 1 => {
                let is_call = matches!(file.tree[values[0]].kind, ExprKind::Call { .. });
                (is_call
                    && memchr::memmem::find(file.bytes(file.span(values[0])), module.as_bytes()).is_some())
                .then_some(names[0])
            }
            _ => None,
        });
        let is_global = |name: &str| file.names().globals.contains(name.as_bytes());
        let is_script =
            text.starts_with(b"#") || is_global("arg") || !(returns_value(main) || is_global("module"));
        let keeps_lines = is_script && ["pcall", "xpcall", "coroutine", "debug"].into_iter().any(is_global);

        let first = file.token(0).start;
        let own_line =
            indentation(text, first).filter(|_| !keeps_lines).map(|spaces| first - spaces.len() as u32);
        let blank_line = keeps_lines.then(|| blank_line_before(file)).flatten();
        let top = own_line.map(|start| above_its_comment(file, start)).or(blank_line).unwrap_or(first);
        let separator = match () {
            () if own_line.is_some() && file.spelling(0) != b"(" => None,
            () if own_line.is_some() || blank_line.is_none() => Some("; "),
            () => Some(if file.spelling(0) == b"(" { ";" } else { "" }),
        };
        let ending = memchr::memchr2(b'\n', b'\r', text).map(|at| &text[at..]);
        Self {
            top: if separator == Some("; ") { first } else { top },
            helper_name: match import {
                Some(local) => String::from_utf8_lossy(file.tree.string(file.tree[local].name)).into(),
                None if file.mentions("compat") => file.fresh_name(&module),
                None => "compat".into(),
            },
            has_import: import.is_some(),
            is_script,
            keeps_lines,
            newline: ["\r\n", "\r"]
                .into_iter()
                .find(|end| ending.is_some_and(|rest| rest.starts_with(end.as_bytes())))
                .unwrap_or("\n"),
            separator,
        }
    }

    pub(super) fn preamble(&self, statements: &[&str]) -> Vec<u8> {
        match self.separator {
            Some(separator) => statements.join("; ") + separator,
            None => statements.join(self.newline) + self.newline,
        }
        .into_bytes()
    }
}

fn returns_value(block: &frontends::tree::Block) -> bool {
    block.statements.iter().any(|statement| {
        matches!(&statement.kind, StatementKind::Return(values) if !values.is_empty())
            || inner_blocks(statement).any(returns_value)
    })
}

/// The start of the last empty line before the first token, outside comments.
fn blank_line_before(file: &File) -> Option<u32> {
    let head = &file.text[..file.token(0).start as usize];
    let comments: Vec<_> = file
        .comments()
        .map(|(_, comment)| comment)
        .take_while(|comment| (comment.end as usize) <= head.len())
        .collect();
    let lines = Lines::new(head);
    let is_code =
        |offset: &u32| !comments.iter().any(|comment| (comment.start..comment.end).contains(offset));
    let empty = (1..lines.number(head.len() as u32))
        .rev()
        .map(|line| lines.span(line))
        .filter(|span| span.start == span.end);
    empty.map(|span| span.start).find(is_code)
}

/// A comment right above the first statement belongs to it, unless it also starts the file.
fn above_its_comment(file: &File, start: u32) -> u32 {
    let next_line = |blank| {
        Lines::new(&file.text[..start as usize])
            .span(Lines::new(&file.text[..start as usize]).number(blank) + 1)
            .start
    };
    blank_line_before(file).map_or(start, next_line)
}
