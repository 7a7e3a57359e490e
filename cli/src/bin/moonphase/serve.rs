//! `moonphase serve`: OpenResty's handlers, without nginx.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::{ArgGroup, Args};
use moonphase_cli::C_ACCESS;
use openresty::serve::Site;
use setup::JitMode;

/// Serve the Lua parts of an nginx configuration, or one handler.
#[derive(Args)]
#[command(group(ArgGroup::new("site").required(true)))]
pub struct Options {
    /// A file of Lua that answers every request.
    #[arg(group = "site")]
    handler: Option<PathBuf>,
    /// The port on 127.0.0.1, or the address and port, to serve the handler on.
    #[arg(long, value_name = "[ADDRESS:]PORT", default_value = "8080", value_parser = address)]
    #[arg(conflicts_with = "config")]
    listen: SocketAddr,
    /// Make a shared dictionary for the handler, as in 'cache 10m'.
    #[arg(long, value_name = "NAME SIZE", conflicts_with = "config")]
    shdict: Vec<String>,
    /// Whom the handler runs as if root starts the server, in place of `nobody`.
    #[arg(long, value_name = "NAME", conflicts_with = "config")]
    user: Option<String>,
    /// An nginx configuration.
    #[arg(short, long, value_name = "FILE", group = "site")]
    config: Option<PathBuf>,
    /// What the configuration's relative paths start from.
    #[arg(short, long, value_name = "FOLDER", default_value = ".", conflicts_with = "handler")]
    prefix: PathBuf,
    /// Only check the configuration.
    #[arg(short, long, conflicts_with = "handler")]
    test: bool,
    /// Never compile to native code.
    #[arg(long)]
    no_jit: bool,
}

fn address(text: &str) -> Result<SocketAddr> {
    Ok(text.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse())?)
}

pub fn run(options: Options) -> Result<ExitCode> {
    let Options { handler, listen: address, shdict: dictionaries, user, config, prefix, test, no_jit } =
        options;
    let site = match config {
        Some(file) => Site::Config { file: prefix.join(file), prefix },
        None => Site::Handler { file: handler.unwrap_or_default(), address, dictionaries, user },
    };
    if test {
        site.check().map_err(Error::msg)?;
        return crate::print("the configuration can be served\n").map(|()| ExitCode::SUCCESS);
    }
    let mut setup = openresty::setup(C_ACCESS);
    if no_jit {
        setup.jit = JitMode::Off;
    }
    Ok(if site.serve(setup).map_err(Error::msg)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
