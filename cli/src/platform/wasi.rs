//! WASI, which has no signals and one stack.

pub fn catch_interrupt(_break_reads: bool) {}

pub fn release_interrupt() {}

/// Ends the process with the status that a shell gives for Ctrl-C.
pub fn die_of_interrupt() {
    std::process::exit(130);
}

/// There is no signal for a closed pipe here.
pub fn die_on_closed_pipe() {}

/// No thread could have a larger one.
pub fn stack_limit() -> usize {
    usize::MAX
}

/// Standard output, for text.
pub fn text_output() -> impl std::io::Write {
    std::io::stdout().lock()
}
