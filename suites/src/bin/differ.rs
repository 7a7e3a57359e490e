//! The command that compares generated programs with the references.

use std::process::ExitCode;

use clap::Parser;
use moonphase_suites::generated::command;

fn main() -> anyhow::Result<ExitCode> {
    command::run(command::Options::parse())
}
