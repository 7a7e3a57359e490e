//! Makes a program smaller while it still shows a fault. Indentation tells where its blocks are.

use anyhow::Result;

/// The smallest variant of `program` that was found to satisfy `is_faulty`.
pub fn shrink(program: &str, mut is_faulty: impl FnMut(&str) -> Result<bool>) -> Result<String> {
    let mut best = program.to_owned();
    loop {
        let size = best.len();
        for variants in [without_statement, without_operation] {
            // Going backwards drops the uses of a variable before its declaration.
            let mut place = best.len();
            while place > 0 {
                place -= 1;
                for variant in variants(&best, place) {
                    if is_faulty(&variant)? {
                        best = variant;
                        place = place.min(best.len());
                        break;
                    }
                }
            }
        }
        if best.len() == size {
            return Ok(best);
        }
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// If a statement starts at `place`: the program without it, and with its block in its stead.
fn without_statement(program: &str, place: usize) -> Vec<String> {
    let Some((before, rest)) = program.split_at_checked(place) else { return Vec::new() };
    let lines: Vec<_> = rest.split_inclusive('\n').collect();
    let continues =
        |line: &str| ["end", "else", "until"].iter().any(|word| line.trim_start().starts_with(word));
    if !(before.is_empty() || before.ends_with('\n')) || continues(lines[0]) {
        return Vec::new();
    }
    let own = indentation(lines[0]);
    let is_part = |line: &&&str| indentation(line) > own || indentation(line) == own && continues(line);
    let (body, after) = lines[1..].split_at(lines[1..].iter().take_while(is_part).count());
    let block: String =
        body.iter().take_while(|line| indentation(line) > own).map(|line| &line[2..]).collect();
    let mut variants = vec![[before, &after.concat()].concat()];
    variants.extend((!block.is_empty()).then(|| [before, &block, &after.concat()].concat()));
    variants
}

/// If a parenthesis opens at `place`: the program with a constant for what it holds, or one of its operands.
fn without_operation(program: &str, place: usize) -> Vec<String> {
    let Some((before, rest)) = program.split_at_checked(place) else { return Vec::new() };
    if !rest.starts_with('(') || !before.ends_with([' ', '(', '[', '{']) {
        return Vec::new();
    }
    let (mut depth, mut start, mut operands) = (0, 1, vec!["1"]);
    for (index, character) in rest.char_indices().take_while(|&(_, character)| character != '\n') {
        if depth == 1 && matches!(character, ' ' | ')') {
            operands.push(&rest[start..index]);
            start = index + 1;
        }
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        if depth == 0 {
            operands
                .retain(|word| word.contains(char::is_alphanumeric) && !["and", "or", "not"].contains(word));
            return operands.iter().map(|operand| [before, operand, &rest[index + 1..]].concat()).collect();
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_the_fault_needs() {
        let program = "a()\nif b then\n  c = (d + (fault(e) * 2))\n  f()\nelse\n  g()\nend\nh()\n";
        assert_eq!(shrink(program, |variant| Ok(variant.contains("fault"))).unwrap(), "c = fault(e)\n");
    }
}
