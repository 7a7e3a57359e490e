//! Which lines count as code, and where each is noted as having run.

use frontends::{Chunk, Instruction, Proto};

/// The instructions of a function at which a line starts or is entered, with those lines.
pub(super) fn line_starts(chunk: &Chunk, proto: &Proto) -> Vec<(usize, u32)> {
    use Instruction::*;
    let code: Vec<_> = (0..proto.code.len()).map(|number| chunk.decode(proto, number)).collect();
    let (mut starts, mut last_line) = (Vec::new(), None);
    for (number, line) in proto.lines().enumerate() {
        let is_own_step = match code[number] {
            Extra
            | VarargPrepare
            | IterLoop { .. }
            | IterCall { .. }
            | ForLoop { .. }
            | Jump { .. }
            | Close { .. } => false,
            // The compiler ends each function with one, on the line of its `end`.
            Return { .. } => {
                number + 1 < code.len() && !(number > 0 && matches!(code[number - 1], TailCall { .. }))
            }
            _ => true,
        };
        if is_own_step && last_line.replace(line) != Some(line) {
            starts.push((number, line));
        }
    }
    starts
}

/// In ascending order.
pub(crate) fn lines_with_code(chunk: &Chunk) -> Vec<u32> {
    let mut lines: Vec<_> =
        chunk.protos.iter().flat_map(|proto| line_starts(chunk, proto)).map(|(_, line)| line).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}
