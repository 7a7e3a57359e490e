//! From a graph to executable memory, through Cranelift.

mod memory;
mod stubs;
mod translate;

use std::sync::OnceLock;

use cranelift_codegen::Context;
use cranelift_codegen::ir::{AbiParam, MemFlagsData, Signature, types};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use memory::Executable;
use stubs::Stubs;
use vm::tier::MachineCode;

use crate::ir::Graph;

/// The convention between native Lua functions, which has tail calls.
const LUA_CALLS: CallConv = CallConv::Tail;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// What all compilations of the process share.
struct Target {
    isa: OwnedTargetIsa,
    stubs: Stubs,
}

/// It is made before it is stored, so that a child of `fork` never waits for a thread that was making it.
fn target() -> &'static Result<Target, String> {
    static TARGET: OnceLock<Result<Target, String>> = OnceLock::new();
    TARGET.get().unwrap_or_else(|| {
        let made = make_target();
        TARGET.get_or_init(|| made)
    })
}

fn make_target() -> Result<Target, String> {
    let mut flags = settings::builder();
    // The graph arrives optimised, so Cranelift only selects instructions and allocates registers.
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    let choices = [
        ("opt_level", "none"),
        ("enable_verifier", verifies),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ];
    choices
        .into_iter()
        .try_for_each(|(name, value)| flags.set(name, value))
        .map_err(|error| error.to_string())?;
    let isa = cranelift_native::builder()?
        .finish(settings::Flags::new(flags))
        .map_err(|error| error.to_string())?;
    Ok(Target { stubs: Stubs::new(&isa)?, isa })
}

/// A signature whose parameters and results are all words.
fn signature(convention: CallConv, params: usize, results: usize) -> Signature {
    let words = |count| vec![AbiParam::new(types::I64); count];
    Signature { params: words(params), returns: words(results), call_conv: convention }
}

/// Compiles the function in `context`.
fn finish(context: &mut Context, isa: &OwnedTargetIsa) -> Result<Executable, String> {
    let code =
        context.compile(&**isa, &mut Default::default()).map_err(|error| format!("{:?}", error.inner))?;
    if !code.buffer.relocs().is_empty() {
        return Err("the processor lacks an instruction".into());
    }
    Executable::new(code.code_buffer()).map_err(|error| format!("no executable memory: {error}"))
}

/// Cranelift's working memory, kept from one function to the next.
pub struct Backend(Context);

impl Default for Backend {
    fn default() -> Backend {
        Backend(Context::new())
    }
}

impl Backend {
    /// The code, and its size in bytes.
    pub fn compile(&mut self, graph: &Graph) -> Result<(MachineCode, usize), String> {
        let target = target().as_ref()?;
        self.0.clear();
        translate::translate(graph, &mut self.0.func, target);
        let memory = finish(&mut self.0, &target.isa)?;
        let (entry, size) = (memory.entry(), memory.size());
        Ok((MachineCode { entry, trampoline: target.stubs.trampoline(), memory: Box::new(memory) }, size))
    }
}
