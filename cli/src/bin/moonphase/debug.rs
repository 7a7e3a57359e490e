//! `moonphase debug`: the debugger, for a client on standard input and output.

use std::env;
use std::path::{self, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args};
use debugger_fronts::{Commands, dap, mcp};

use crate::files::beside;

/// Debug scripts from an editor or an agent, which starts this command and says what to run.
#[derive(Args)]
#[command(group = ArgGroup::new("protocol").required(true))]
pub struct Options {
    /// Speak the Debug Adapter Protocol.
    #[arg(long, group = "protocol")]
    dap: bool,
    /// Speak the Model Context Protocol.
    #[arg(long, group = "protocol")]
    mcp: bool,
    /// Moonphase's `lua`, if it is not beside this command.
    #[arg(long, value_name = "PATH")]
    lua: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    let lua = path::absolute(options.lua.map_or_else(|| beside("lua"), Ok)?)?;
    let moonphase = env::current_exe()?;
    (if options.dap { dap::serve } else { mcp::serve })(Commands { lua, moonphase })
}
