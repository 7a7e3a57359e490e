//! The command that compares the time and memory of generated workloads with the references'.

use std::process::ExitCode;

use clap::Parser;
use moonphase_suites::generated::growth;

fn main() -> anyhow::Result<ExitCode> {
    growth::run(growth::Options::parse())
}
