//! Joining chunks into one that runs them in turn, as `luac` does with several inputs.

use semantics::Rules;

use crate::opcodes::OpcodeSet;
use crate::strings::Interner;
use crate::{Chunk, LoadError, LoadOptions, Proto, Varargs, load};

/// A chunk whose main function calls the main function of each of `parts`, which share its `_ENV`.
pub fn combine(parts: Vec<Chunk>, rules: &Rules) -> Result<Chunk, LoadError> {
    let set = OpcodeSet::of(rules.version);
    let call = if set.is_modern() { "(function()end)();\n" } else { "(function()end)();" };
    let mut caller = load(&mut call.repeat(parts.len()).as_bytes(), &LoadOptions::new(rules, b"=(luac)"))?;
    // Its own functions only hold the places of the parts.
    caller.protos.drain(..caller.main as usize);
    caller.protos[0].children.clear();
    caller.main = 0;

    let (mut protos, mut strings, mut children) = (Vec::new(), Interner::default(), Vec::new());
    for part in parts {
        let main = absorb(part, &mut protos, &mut strings).ok_or(LoadError::Memory)?;
        if let Some(env) = protos[main as usize].upvalues.first_mut() {
            env.in_stack = false;
        }
        children.push(main);
    }
    let main = absorb(caller, &mut protos, &mut strings).ok_or(LoadError::Memory)?;
    let caller = &mut protos[main as usize];
    caller.children = children;
    if set.is_original() {
        // 5.1 puts this function together without its compiler.
        (caller.frame_size, caller.varargs) = (1, Varargs::None);
        caller.strip_lines();
    }
    Ok(Chunk { version: rules.version, protos, main, strings: strings.finish() })
}

/// Moves the functions of `part` to `protos`, and returns the new index of its main one.
fn absorb(mut part: Chunk, protos: &mut Vec<Proto>, strings: &mut Interner) -> Option<u32> {
    let first = protos.len() as u32;
    for mut proto in std::mem::take(&mut part.protos) {
        for id in proto.string_ids() {
            *id = strings.intern(part.string(*id))?;
        }
        proto.children.iter_mut().for_each(|child| *child += first);
        protos.push(proto);
    }
    Some(first + part.main)
}
