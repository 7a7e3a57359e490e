//! Checking one text: its tree is built, what can be known is inferred, and each group of rules looks at both.

mod declarations;
mod environments;
mod evaluate;
mod file;
mod infer;
mod jumps;
mod literals;
mod names;
mod operations;
mod protocols;
mod sightings;
mod statements;
mod suppression;

use bumpalo::Bump;
pub(crate) use file::{File, inner_blocks};
use frontends::tree::{Span, Tree};
use frontends::{Chunk, LoadError, LoadOptions, ScriptStart};
pub(crate) use infer::Role;
pub(crate) use operations::Operation;
use semantics::Rules;

use crate::Rule;
use crate::finding::{Difference, Finding};
use crate::fix::Layout;
use crate::library::Twins;
use crate::pair::{NameId, Pair};
use crate::text::Lines;
use crate::trace::Sighting;

/// The stack that a thread needs to check the deepest expression allowed.
pub const STACK_SIZE: usize = 64 << 20;

#[derive(Default)]
pub(crate) struct Checked {
    /// In the order of the text.
    pub findings: Vec<Finding>,
    /// The names of the libraries that it supplies to every file.
    pub supplies: Vec<NameId>,
    /// The modules that it requires by name.
    pub requires: Vec<String>,
    /// Only if a finding has a fix.
    pub layout: Option<Layout>,
}

/// Why a text was not checked.
pub(crate) enum Refusal {
    /// It compiles on the new version only.
    IsMigrated,
    Error(String),
}

/// The rules for reading a file, which may have a byte-order mark on any version.
fn chunk_start(text: &[u8], rules: &Rules) -> Result<usize, Refusal> {
    match frontends::script_start(text, true, &Rules { strict: false, ..*rules }) {
        ScriptStart::At(start) if text.get(start) == Some(&0x1B) => {
            Err(Refusal::Error("it is a precompiled chunk; migrate its source".into()))
        }
        ScriptStart::At(start) => Ok(start),
        _ => Err(Refusal::Error(ScriptStart::UTF16_MESSAGE.into())),
    }
}

/// An error reads `:LINE: MESSAGE`, or lacks the line.
fn message(error: LoadError) -> String {
    match error {
        LoadError::Syntax(text) | LoadError::Runtime(text) => String::from_utf8_lossy(&text).into_owned(),
        LoadError::Memory | LoadError::Read => "not enough memory".into(),
    }
}

/// Compiles the text of a file.
pub(crate) fn compile(text: &[u8], rules: &Rules) -> Result<Chunk, String> {
    let start = chunk_start(text, rules).unwrap_or(0);
    frontends::load(&mut &text[start..], &LoadOptions::new(rules, b"=")).map_err(message)
}

impl Pair {
    /// Checks the text of a file, of which the trace has seen `sightings`.
    pub(crate) fn check(
        &self,
        text: &[u8],
        sightings: &[Sighting],
        twins: &mut Twins,
    ) -> Result<Checked, Refusal> {
        let start = chunk_start(text, &self.old)?;
        let on_new = compile(text, &self.new).err();
        let refusal = |message: String| match &on_new {
            None => Refusal::IsMigrated,
            Some(_) => Refusal::Error(
                message.strip_prefix(':').map_or(message.clone(), |rest| format!("line {rest}")),
            ),
        };
        if on_new.is_some() {
            compile(text, &self.old).map_err(refusal)?;
        }
        let tree = Tree::parse(text, start, &LoadOptions::new(&self.traced, b"="))
            .map_err(message)
            .map_err(refusal)?;
        let arena = Bump::new();
        let facts = infer::infer(self, &tree, &arena, twins);
        if facts.is_too_deep {
            return Err(Refusal::Error(format!(
                "an expression is more than {} operators deep",
                infer::MAX_DEPTH
            )));
        }

        let file = File::new(self, text, &tree, facts);
        file.check_literals();
        file.check_declarations();
        file.check_statements();
        if text.starts_with(b"\xEF\xBB\xBF")
            && self.old.syntax.knows_byte_order_mark
            && !self.new.syntax.knows_byte_order_mark
        {
            let difference = Difference::certain(Rule::CompileError, "skips a byte-order mark", "refuses it");
            file.report_span(Span { start: 0, end: 3 }, difference, None);
        }
        file.check_names();
        file.check_operations(twins);
        if let Some(message) = on_new.as_ref().filter(|_| !file.breaks_syntax()) {
            file.report_compile_error(message);
        }
        file.add_sightings(sightings, start);
        let checked = file.finish();
        // The tree shows only that the grammar is right. For a clean file that is enough.
        if on_new.is_none() && !checked.findings.is_empty() {
            compile(text, &self.old).map_err(refusal)?;
        }
        Ok(checked)
    }

    /// The certain findings in a text that is given to `load`, each as a difference of that call, and with the name
    /// that it misses.
    pub(crate) fn loaded_code_differences(
        &self,
        code: &[u8],
        twins: &mut Twins,
    ) -> Vec<(Difference, Option<NameId>)> {
        let findings = self.check(code, &[], twins).map(|checked| checked.findings).unwrap_or_default();
        let certain = findings.into_iter().filter(|finding| finding.certainty == crate::Certainty::Certain);
        let of_call = |Finding { rule, behaviour: [old, new], span, missing, .. }| {
            let (text, line) =
                (crate::finding::quoted(&code[span.range()]), Lines::new(code).number(span.start));
            (
                Difference::certain(
                    Rule::LoadedCode,
                    format!("{old}, for {text} at line {line} of the code ({rule})"),
                    new,
                ),
                missing,
            )
        };
        certain.take(20).map(of_call).collect()
    }
}

impl File<'_> {
    fn report_compile_error(&self, message: &str) {
        let placed = || {
            message
                .strip_prefix(':')?
                .split_once(": ")
                .and_then(|(line, rest)| Some((line.parse().ok()?, rest)))
        };
        let (line, reason) = placed().unwrap_or((1, message));
        let difference =
            Difference::certain(Rule::CompileError, "compiles it", format!("refuses it: {reason}"));
        self.report_span(Lines::new(self.text).code(line), difference, None);
    }
}
