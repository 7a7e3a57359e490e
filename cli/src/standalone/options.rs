//! The command line.
//!
//! It is split into options before the version is known, since it may name the version. Each release then
//! judges the options that it finds there.

use crate::bundle::{Bundle, Module};
use crate::{host, target};
use semantics::rules::command::{CommandRules, IgnoreOption};
use setup::JitMode;

use super::limits::{self, LimitOption};
use super::profile;

/// One argument, as the system passed it.
pub type Word = &'static [u8];

/// What one of the releases' options asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Execute(Word),
    Require(Word),
    Interactive,
    ShowVersion,
    IgnoreEnvironment,
    EnableWarnings,
    /// `-j`, with a command and perhaps `=` and its arguments.
    ControlCompiler(Word),
    /// `-O`, with its arguments.
    Optimise(Word),
    /// `-b`, at this place in the words. All that follow are its own.
    Save(usize),
}

/// An option that the release refuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadOption {
    Unrecognized(Word),
    NeedsArgument(Word),
}

/// Where the main chunk comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    File(Word),
    Stdin,
    /// A binary chunk in the executable.
    Bundled(&'static [u8]),
}

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    /// Every argument, the program's name first.
    pub words: Vec<Word>,
    /// The script, with its place in `words`.
    pub script: Option<(Script, usize)>,
    /// Those of a [`Bundle`].
    pub modules: Vec<Module<'static>>,
    /// The value of `--version-target`.
    pub target: Option<Word>,
    pub strict: bool,
    pub jit: JitMode,
    pub logs_jit: bool,
    pub dumps_jit: bool,
    pub sandbox: bool,
    /// `--shuffle-pairs`, with its seed if it has one.
    pub shuffle: Option<Option<Word>>,
    pub limits: limits::Given,
    pub profile: profile::Given,
    /// The other options, each with the word that it was written as.
    options: Vec<(Word, Result<Action, BadOption>)>,
}

impl CommandLine {
    pub fn parse(words: Vec<Word>) -> Self {
        let mut line = Self::default();
        let mut rest = words.iter().copied().enumerate().skip(1);
        while let Some((index, word)) = rest.next() {
            line.script = match word {
                b"--" => rest.next().map(|(index, path)| (Script::File(path), index)),
                b"-" => Some((Script::Stdin, index)),
                [b'-', b'b', ..] => {
                    line.options.push((word, Ok(Action::Save(index))));
                    None
                }
                [b'-', ..] => {
                    line.add_option(word, || rest.next().map(|(_, value)| value));
                    continue;
                }
                path => Some((Script::File(path), index)),
            };
            break;
        }
        Self { words, ..line }
    }

    /// That of an executable from `moonphase build`, whose arguments are all its script's.
    pub fn of_bundle(bundle: Bundle<'static>, words: Vec<Word>) -> Self {
        let options = [""].iter().chain(&bundle.options).map(|option| option.as_bytes());
        let script = Some((Script::Bundled(bundle.script), 0));
        Self { words, script, modules: bundle.modules, ..Self::parse(options.collect()) }
    }

    pub fn inline_code(&self) -> impl Iterator<Item = Word> {
        self.options.iter().filter_map(|(_, action)| match action {
            Ok(Action::Execute(code)) => Some(*code),
            _ => None,
        })
    }

    fn add_option(&mut self, word: Word, next_word: impl FnOnce() -> Option<Word>) {
        let value = |attached: Word| {
            if attached.is_empty() { next_word().ok_or(BadOption::NeedsArgument(word)) } else { Ok(attached) }
        };
        let (name, attached) =
            word.split_at(word.iter().position(|&byte| byte == b'=').unwrap_or(word.len()));
        let limit = LimitOption::named(name);
        let action = match word {
            b"--strict" => return self.strict = true,
            b"--sandbox" => return self.sandbox = true,
            b"--keep-libs" => return self.profile.keeps_libraries = true,
            b"--wide-integers" => return self.profile.formats_wide_integers = true,
            b"--taint" => return self.profile.tracks_taint = true,
            b"--no-jit" => return self.jit = JitMode::Off,
            b"--jit-log" => return self.logs_jit = true,
            b"--jit-dump" => return self.dumps_jit = true,
            b"--jit-eager" => return self.jit = JitMode::Eager,
            _ if name == b"--shuffle-pairs" => return self.shuffle = Some(attached.strip_prefix(b"=")),
            _ if name == b"--game" || name == b"--ui" => {
                match attached.strip_prefix(b"=").map_or_else(|| value(b""), Ok) {
                    Ok(game) if name == b"--game" => return self.profile.game = Some(game),
                    Ok(folder) => return self.profile.interface = Some(folder),
                    Err(missing) => Err(missing),
                }
            }
            _ if limit.is_some() || name == target::OPTION.as_bytes() || name == host::OPTION.as_bytes() => {
                match (attached.strip_prefix(b"=").map_or_else(|| value(b""), Ok), limit) {
                    (Ok(value), Some(limit)) => return self.limits.0.push((limit, value)),
                    (Ok(value), None) if name == host::OPTION.as_bytes() => {
                        return self.profile.name = Some(value);
                    }
                    (Ok(version), None) => return self.target = Some(version),
                    (Err(missing), _) => Err(missing),
                }
            }
            [b'-', b'e', code @ ..] => value(code).map(Action::Execute),
            [b'-', b'l', module @ ..] => value(module).map(Action::Require),
            [b'-', b'j', command @ ..] => value(command).map(Action::ControlCompiler),
            [b'-', b'O', arguments @ ..] => Ok(Action::Optimise(arguments)),
            b"-i" => Ok(Action::Interactive),
            b"-v" => Ok(Action::ShowVersion),
            [b'-', b'E', ..] => Ok(Action::IgnoreEnvironment),
            b"-W" => Ok(Action::EnableWarnings),
            _ => Err(BadOption::Unrecognized(word)),
        };
        self.options.push((word, action));
    }

    /// The name to put before messages.
    pub fn program(&self) -> Word {
        self.words.first().copied().filter(|name| !name.is_empty()).unwrap_or(b"lua")
    }

    /// The first option that a release refuses.
    pub fn bad_option(&self, rules: &CommandRules) -> Option<BadOption> {
        self.options.iter().find_map(|&(word, action)| {
            let known = match action {
                _ if matches!(word, [b'-', b'b' | b'j' | b'O', ..]) && !rules.compiler_options => false,
                Err(bad) => return Some(bad),
                Ok(Action::Execute([b'-', ..]) | Action::Require([b'-', ..]))
                    if word.len() == 2 && !rules.option_values_may_start_with_dash =>
                {
                    return Some(BadOption::NeedsArgument(word));
                }
                Ok(Action::IgnoreEnvironment) => match rules.ignore_option {
                    IgnoreOption::Absent => false,
                    IgnoreOption::Prefix => true,
                    IgnoreOption::Exact => word == b"-E",
                },
                Ok(Action::EnableWarnings) => rules.warnings_option,
                // It runs no code, so it goes with no option that does.
                Ok(save @ Action::Save(_)) => {
                    self.actions().all(|other| other == save || matches!(other, Action::Optimise(_)))
                }
                Ok(_) => true,
            };
            (!known).then_some(BadOption::Unrecognized(word))
        })
    }

    /// `-b` and all after it, if the options ask for that and are sound.
    pub fn save_arguments(&self, rules: &CommandRules) -> Option<&[Word]> {
        let &(_, Ok(Action::Save(index))) = self.options.last()? else { return None };
        self.bad_option(rules).is_none().then(|| &self.words[index..])
    }

    /// What the options ask for, in order.
    pub fn actions(&self) -> impl Iterator<Item = Action> {
        self.options.iter().filter_map(|&(_, action)| action.ok())
    }

    pub fn asks_for(&self, action: Action) -> bool {
        self.actions().any(|asked| asked == action)
    }

    /// Whether nothing says what to run, so that standard input is the script, or the prompt if it is a terminal.
    pub fn defaults_to_stdin(&self) -> bool {
        let is_enough =
            |action| matches!(action, Action::Execute(_) | Action::Interactive | Action::ShowVersion);
        self.script.is_none() && !self.actions().any(is_enough)
    }
}
