//! The benchmark command.

use clap::Parser;
use moonphase_suites::bench;

fn main() -> anyhow::Result<()> {
    bench::run(&bench::Options::parse())
}
