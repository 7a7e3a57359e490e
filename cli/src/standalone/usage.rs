//! The usage text of each release.

use std::io::{self, IsTerminal};

use semantics::rules::command::{CommandRules, IgnoreOption, RequireOption};
use stdlib::sys::File;

use super::console;
use super::options::BadOption;

/// Shown only on a terminal, so that programs read exactly the release's text.
const OWN_OPTIONS: &str = "\
Moonphase adds:
  --version-target 5.x  run as that version of Lua, from 5.1 to 5.5
  --strict              turn off the version's deprecated compatibility options
  --profile name        run as the Lua of a host: wow, luajit, luajit-5.2 or openresty
  --keep-libs           under the profile wow, keep io, os, require and the like
  --wide-integers       under the profile wow, let %d write more than 32 bits
  --taint               under the profile wow, start secure and track taint
  --game name           under the profile wow, be that kind of game, such as Vanilla
  --ui folder           under the profile wow, first load the game's own interface code
  --sandbox             allow no files, processes, environment or binary chunks
  --max-memory size     hold at most that much memory, such as 64M
  --max-instructions n  stop after that many instructions
  --timeout seconds     stop after that much time
  --shuffle-pairs[=n]   go through tables in a random order, or in that of seed n
  --no-jit              never compile to native code
  --jit-eager           compile to native code as early as possible
  --jit-log             report what is compiled, and why it is left
  --jit-dump            print the compiler's graph after each of its passes
";

/// Refuses an option, and says which there are.
pub fn show(program: &[u8], bad: BadOption, rules: &CommandRules) {
    if rules.names_bad_option {
        let message = match bad {
            BadOption::Unrecognized(option) => [b"unrecognized option '", option, b"'"].concat(),
            BadOption::NeedsArgument(option) => [b"'", option, b"' needs argument"].concat(),
        };
        console::complain(Some(program), &message);
    }
    let full_stop = if rules.names_bad_option { "" } else { "." };
    let mut text = format!(" [options] [script [args]]{full_stop}\nAvailable options are:\n");
    let options = options(rules);
    let width = options.iter().map(|(option, _)| option.len()).max().unwrap_or(0);
    for (option, meaning) in options {
        text += &format!("  {option:width$}  {meaning}\n");
    }
    if io::stderr().is_terminal() {
        text += OWN_OPTIONS;
    }
    console::show(&File::stderr(), &[b"usage: ", program, text.as_bytes()]);
}

fn options(rules: &CommandRules) -> Vec<(&'static str, &'static str)> {
    let mut options = vec![("-e stat", "execute string 'stat'")];
    match rules.require_option {
        RequireOption::Renames => options.extend([
            ("-l mod", "require library 'mod' into global 'mod'"),
            ("-l g=mod", "require library 'mod' into global 'g'"),
        ]),
        _ if rules.usage_names_global => {
            options.push(("-l name", "require library 'name' into global 'name'"))
        }
        _ => options.push(("-l name", "require library 'name'")),
    }
    let (place_of_interactive, stdin) = if rules.names_bad_option {
        (1, "stop handling options and execute stdin")
    } else {
        (2, "execute stdin and stop handling options")
    };
    options.insert(place_of_interactive, ("-i", "enter interactive mode after executing 'script'"));
    if rules.compiler_options {
        options.extend([
            ("-b ...", "save or list a binary chunk"),
            ("-j cmd", "call 'jit.cmd', or start the module of that name"),
            ("-O[opt]", "pass 'opt' to 'jit.opt.start'"),
        ]);
    }
    options.push(("-v", "show version information"));
    if rules.ignore_option != IgnoreOption::Absent {
        options.push(("-E", "ignore environment variables"));
    }
    if rules.warnings_option {
        options.push(("-W", "turn warnings on"));
    }
    options.extend([("--", "stop handling options"), ("-", stdin)]);
    options
}
