//! The command line of `luac`.

use std::ffi::{OsStr, OsString};

use moonphase_cli::target;
use semantics::{LuaVersion, Rules};

/// Where output goes by default, and what `-l` and `-p` read when given no file.
pub const DEFAULT_OUTPUT: &str = "luac.out";

/// The name that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";

#[derive(Debug, Default)]
pub struct Options {
    pub version: Option<LuaVersion>,
    pub strict: bool,
    /// The number of `-l`s.
    pub listing: usize,
    pub parse_only: bool,
    pub strip: bool,
    pub show_version: bool,
    /// Whether anything but the version is asked for.
    pub has_work: bool,
    pub output: Option<OsString>,
    pub inputs: Vec<OsString>,
    /// What is wrong with the options, which are read only up to there.
    pub mistake: Option<String>,
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Self {
        let mut options = Self::default();
        options.mistake = options.read(&mut arguments.into_iter()).err();
        if options.inputs.is_empty() && (options.listing > 0 || options.parse_only) {
            options.parse_only = true;
            options.inputs.push(DEFAULT_OUTPUT.into());
        }
        options.has_work |= !options.show_version || !options.inputs.is_empty();
        options
    }

    fn read(&mut self, arguments: &mut impl Iterator<Item = OsString>) -> Result<(), String> {
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            match &*text {
                "--" => break,
                "-l" => self.listing += 1,
                "-o" => {
                    self.output = Some(arguments.next().filter(|name| !name.is_empty()).ok_or(NO_OUTPUT)?)
                }
                "-p" => self.parse_only = true,
                "-s" => self.strip = true,
                "-v" => self.show_version = true,
                "--strict" => self.strict = true,
                target::OPTION => {
                    self.set_version(&arguments.next().ok_or(format!("'{text}' needs argument"))?)?;
                }
                _ if let Some((target::OPTION, value)) = text.split_once('=') => {
                    self.set_version(value.as_ref())?
                }
                _ if text.starts_with('-') && text != STANDARD_STREAM => {
                    return Err(format!("unrecognized option '{text}'"));
                }
                _ => {
                    self.inputs.push(argument);
                    break;
                }
            }
            self.has_work |= self.strip || self.output.is_some();
        }
        self.inputs.extend(arguments);
        Ok(())
    }

    fn set_version(&mut self, value: &OsStr) -> Result<(), String> {
        self.version =
            Some(target::from_option(value.as_encoded_bytes()).map_err(|error| error.to_string())?);
        Ok(())
    }

    /// The first thing that the version finds wrong with the options.
    pub fn check(&self, rules: &Rules) -> Result<(), &str> {
        let is_option = |name: &OsString| matches!(name.as_encoded_bytes(), [b'-', _, ..]);
        if !rules.syntax.luac_output_may_start_with_dash && self.output.as_ref().is_some_and(is_option) {
            return Err(NO_OUTPUT);
        }
        self.mistake.as_deref().map_or(Ok(()), Err)
    }
}

const NO_OUTPUT: &str = "'-o' needs argument";

/// The lines that follow a mistake in the options.
pub fn usage(program: &str, rules: &Rules) -> String {
    let (stop, list, stdin_first, stdin_last) = match rules.syntax.luac_short_usage {
        true => (".", "", "  -        process stdin\n", ""),
        false => {
            ("", " (use -l -l for full listing)", "", "  -        stop handling options and process stdin\n")
        }
    };
    format!(
        "usage: {program} [options] [filenames]{stop}
Available options are:
{stdin_first}  -l       list{list}
  -o name  output to file 'name' (default is \"{DEFAULT_OUTPUT}\")
  -p       parse only
  -s       strip debug information
  -v       show version information
  --       stop handling options
{stdin_last}  {} version  compile for Lua 'version', 5.1 to 5.5
  --strict  turn deprecated compatibility options off",
        target::OPTION
    )
}
