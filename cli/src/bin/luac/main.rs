//! `luac`: compiles source files to binary chunks and lists them, as any release's compiler does.

mod options;
mod script;

use std::env;
use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use frontends::failure;
use frontends::{Chunk, LoadError};
use moonphase_cli::{platform, target};
use output::{Output, Replaces};
use semantics::Rules;

use options::{DEFAULT_OUTPUT, Options, STANDARD_STREAM};
use script::Script;

/// The message with which the command fails.
struct Failure(Vec<u8>);

impl Failure {
    fn new(message: impl ToString) -> Self {
        Self(message.to_string().into_bytes())
    }

    fn cannot(action: &str, name: &[u8], error: &io::Error) -> Self {
        Self(failure::cannot(action, name, error))
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self(failure::of_load(error))
    }
}

fn main() -> ExitCode {
    platform::die_on_closed_pipe();
    let mut arguments = env::args_os();
    let program = arguments.next().filter(|name| !name.is_empty()).unwrap_or("luac".into());
    let options = Options::parse(arguments);
    let outcome = platform::with_enough_stack(|| run(&program, &options));
    let Err(Failure(message)) = outcome.unwrap_or_else(|error| Err(Failure::new(error))) else {
        return ExitCode::SUCCESS;
    };
    // There is nowhere left to report a failure of this write.
    let _ = io::stderr().write_all(&[program.as_encoded_bytes(), b": ", &message, b"\n"].concat());
    ExitCode::FAILURE
}

fn run(program: &OsStr, options: &Options) -> Result<(), Failure> {
    let mut scripts = options.inputs.iter().map(|path| Script::open(path)).peekable();
    let mut version = options.version.or(target::from_program_name(program.as_encoded_bytes()));
    if version.is_none()
        && let Some(Ok(first)) = scripts.peek_mut()
    {
        version = first.version()?;
    }
    if version.is_none() {
        version = target::from_environment().map_err(Failure::new)?;
    }
    let rules = Rules::new(version.unwrap_or_default(), options.strict);

    let misuse =
        |mistake| Failure::new(format!("{mistake}\n{}", options::usage(&program.to_string_lossy(), &rules)));
    options.check(&rules).map_err(misuse)?;
    if options.show_version {
        print(platform::text_output(), |out| writeln!(out, "{}", target::version_line(rules.version)))?;
    }
    if options.inputs.is_empty() {
        return if options.has_work { Err(misuse("no input files given")) } else { Ok(()) };
    }

    let parts = scripts.map(|script| script?.load(&rules)).collect::<Result<Vec<_>, _>>()?;
    let mut chunk = match <[Chunk; 1]>::try_from(parts) {
        Ok([only]) => only,
        Err(parts) => frontends::combine(parts, &rules)?,
    };
    if options.listing > 0 {
        print(platform::text_output(), |out| frontends::list(&chunk, options.listing > 1, out))?;
    }
    if options.parse_only {
        return Ok(());
    }
    if options.inputs.len() > 1 && !rules.syntax.luac_caller_keeps_lines {
        chunk.protos[chunk.main as usize].strip_lines();
    }
    save(&chunk, options)
}

fn print(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(out);
    write(&mut out).and_then(|()| out.flush()).map_err(|error| Failure::cannot("write", b"stdout", &error))
}

fn save(chunk: &Chunk, options: &Options) -> Result<(), Failure> {
    let name = options.output.as_deref().unwrap_or(DEFAULT_OUTPUT.as_ref());
    let write = |out: &mut dyn Write| frontends::dump_to(chunk, chunk.main, options.strip, out);
    if name == STANDARD_STREAM {
        return print(io::stdout().lock(), write);
    }
    output::interrupt::catch().map_err(Failure::new)?;
    // The manual of every release says that any file is overwritten, and that it may be an input.
    let path = Path::new(name);
    let is_input = options.inputs.iter().any(|input| output::is_same_file(input.as_ref(), path));
    let mut step = "open";
    let outcome = Output::new(path, Replaces::Anything).durable(is_input).write_with(|out| {
        step = "write";
        write(out)?;
        step = "close";
        Ok(())
    });
    outcome.map_err(|error| Failure::cannot(step, name.as_encoded_bytes(), &error))
}
