//! Changes as a patch. The library's own printer takes only UTF-8, and a source may have any bytes.

use std::ops::Range;
use std::path::Path;

use imara_diff::{Algorithm, Diff, InternedInput, Token};

/// How many unchanged lines are shown around a change.
const CONTEXT: u32 = 3;

/// `before` is none for a new file.
pub(super) fn unified_diff(path: &Path, before: Option<&[u8]>, after: &[u8]) -> Vec<u8> {
    let name = |side| if path.is_absolute() { path.into() } else { Path::new(side).join(path) };
    let old = if before.is_some() { name("a") } else { "/dev/null".into() };
    let mut text = [b"--- ", &*spelled(&old), b"\n+++ ", &spelled(&name("b")), b"\n"].concat();

    let input = InternedInput::new(before.unwrap_or_default(), after);
    let show = |text: &mut Vec<u8>, mark: u8, side: &[Token], lines: Range<u32>| {
        for line in lines.map(|index| input.interner[side[index as usize]]) {
            text.push(mark);
            text.extend(line);
            if !line.ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
    };
    let changes: Vec<_> = Diff::compute(Algorithm::Myers, &input).hunks().collect();
    for near in changes.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let (lead, trail) =
            (CONTEXT.min(first.before.start), CONTEXT.min(input.before.len() as u32 - last.before.end));
        let old = first.before.start - lead..last.before.end + trail;
        let new = first.after.start - lead..last.after.end + trail;
        text.extend(format!("@@ -{} +{} @@\n", extent(&old), extent(&new)).bytes());
        let mut shown = old.start;
        for change in near {
            show(&mut text, b' ', &input.before, shown..change.before.start);
            show(&mut text, b'-', &input.before, change.before.clone());
            show(&mut text, b'+', &input.after, change.after.clone());
            shown = change.before.end;
        }
        show(&mut text, b' ', &input.before, shown..old.end);
    }
    text
}

/// A name as `patch` and `git apply` read it: a tab ends one that has spaces, and C's quotes hold any other odd one.
fn spelled(path: &Path) -> Vec<u8> {
    let name = &*output::with_slashes(path);
    let is_odd = |byte: u8| byte.is_ascii_control() || byte == b'"' || byte == b'\\';
    if name.iter().copied().any(is_odd) {
        let escaped = name
            .iter()
            .flat_map(|&byte| if is_odd(byte) { format!("\\{byte:03o}").into() } else { vec![byte] });
        return [b'"'].into_iter().chain(escaped).chain([b'"']).collect();
    }
    [name, if name.contains(&b' ') { b"\t" } else { b"" }].concat()
}

/// Lines count from 1, and an empty range is named by the line before it.
fn extent(lines: &Range<u32>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
