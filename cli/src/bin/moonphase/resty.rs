//! `moonphase resty`: a drop-in for OpenResty's command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Error, Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use moonphase_cli::C_ACCESS;
use openresty::console::{Script, Snippet};
use setup::JitMode;

/// Run a script with OpenResty's `ngx`, as the `resty` command does.
#[derive(Args)]
struct Given {
    /// Run this code first.
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Vec<OsString>,
    /// Require this module first.
    #[arg(short = 'l', value_name = "MODULE")]
    modules: Vec<String>,
    /// Look for modules in this folder too.
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Make a shared dictionary, as in 'cache 10m'.
    #[arg(long, value_name = "NAME SIZE")]
    shdict: Vec<String>,
    /// What is logged to standard error.
    #[arg(long, value_name = "LEVEL", default_value = "warn")]
    #[arg(value_parser = ["debug", "info", "notice", "warn", "error", "crit", "alert", "emerg"])]
    errlog_level: String,
    /// Directives for the `http` block.
    #[arg(long, value_name = "TEXT")]
    http_conf: Vec<OsString>,
    /// A file of them.
    #[arg(long, value_name = "FILE")]
    http_include: Vec<PathBuf>,
    /// Directives for the top of the configuration.
    #[arg(long, value_name = "TEXT")]
    main_conf: Vec<OsString>,
    /// A file of them.
    #[arg(long, value_name = "FILE")]
    main_include: Vec<PathBuf>,
    /// Turn the compiler to native code off, or have it report what it does.
    #[arg(short = 'j', value_parser = ["off", "v", "dump"])]
    jit: Option<String>,
    /// Has no effect: connections are not limited.
    #[arg(short = 'c', value_name = "COUNT")]
    connections: Option<u32>,
    /// Has no effect: the system resolves names.
    #[arg(long, value_name = "ADDRESS")]
    ns: Vec<std::net::IpAddr>,
    #[arg(long, hide = true)]
    resolve_ipv6: bool,
    #[arg(long, hide = true)]
    no_stream: bool,
    /// Print the version.
    #[arg(short = 'v', short_alias = 'V')]
    version: bool,
    /// The script, and its arguments.
    #[arg(value_name = "FILE", trailing_var_arg = true)]
    words: Vec<OsString>,
}

/// The options, with `-e` and `-l` as lines of Lua in the order in which they were given.
pub struct Options(Given, Vec<Vec<u8>>);

impl FromArgMatches for Options {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Given::from_arg_matches(matches)?;
        let places = |name| matches.indices_of(name).into_iter().flatten();
        let code = given.code.iter().map(|code| code.as_encoded_bytes().to_vec());
        let modules = given.modules.iter().map(|name| format!("require({name:?});").into_bytes());
        let mut lines: Vec<_> = places("code").zip(code).chain(places("modules").zip(modules)).collect();
        lines.sort();
        Ok(Options(given, lines.into_iter().map(|(_, line)| line).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl Args for Options {
    fn augment_args(command: Command) -> Command {
        Given::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Given::augment_args_for_update(command)
    }
}

pub fn run(Options(given, lines): Options) -> Result<ExitCode> {
    if given.version {
        return crate::print(concat!("resty (moonphase ", env!("CARGO_PKG_VERSION"), ")\n"))
            .map(|()| ExitCode::SUCCESS);
    } else if lines.is_empty() && given.words.is_empty() {
        bail!("name a script, or give code with -e");
    }
    let snippets = |texts: Vec<_>, files: Vec<_>| {
        texts.into_iter().map(Snippet::Text).chain(files.into_iter().map(Snippet::File)).collect()
    };
    let script = Script {
        program: std::env::args_os().next().unwrap_or_default(),
        code: (!lines.is_empty()).then(|| lines.join(&b'\n')),
        words: given.words,
        folders: given.folders,
        dictionaries: given.shdict,
        log_level: Some(given.errlog_level),
        main: snippets(given.main_conf, given.main_include),
        http: snippets(given.http_conf, given.http_include),
    };
    let mut setup = openresty::setup(C_ACCESS);
    match given.jit.as_deref() {
        Some("off") => setup.jit = JitMode::Off,
        report => setup.logs_jit = report.is_some(),
    }
    // The system takes the heap back faster than a drop would.
    let lua = setup.create().context("not enough memory")?.leak();
    #[cfg(has_debugger)]
    debugger::attach(lua);
    Ok(if script.run(lua, setup).map_err(Error::msg)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
