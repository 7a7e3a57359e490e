//! What a session ends with.

mod baseline;
mod blame;
mod junit;
mod text;

use moonphase::{LuaString, ObjectLike, Result, Table};
use serde::Serialize;

use crate::addons::{AddOn, AddOns, Refusal};
use crate::saved;
pub use blame::Blame;

/// How the error ends that the timeout raises, and how the report words it.
pub const INTERRUPTED: &str = "interrupted!";
const TOO_LONG: &str = "script ran too long: see --timeout";

#[derive(Debug, Serialize)]
struct Failure {
    /// None if it is a script's, or nobody's.
    addon: Option<String>,
    message: String,
    stack: Vec<String>,
    count: usize,
}

/// A case of `Moonphase.Test`.
#[derive(Debug, Serialize)]
struct Test {
    name: String,
    failure: Option<String>,
}

/// A name that was read and is not simulated, with the first lines that read it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Unknown {
    name: String,
    places: Vec<String>,
}

/// A place where the game's code has read what an add-on has written.
#[derive(Debug, Serialize)]
struct Taint {
    addon: String,
    name: String,
    read_at: String,
    written_at: Option<String>,
}

/// The errors, the add-ons that were passed over, and what was used of the game that is not simulated.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Those that can load.
    addons: Vec<String>,
    errors: Vec<Failure>,
    /// How many errors a baseline accepts.
    accepted: usize,
    /// Within the game's own code. They are the simulation's, and fail nothing.
    game_errors: Vec<Failure>,
    tests: Vec<Test>,
    not_loaded: Vec<String>,
    unknown: Vec<Unknown>,
    taint: Vec<Taint>,
    #[serde(skip)]
    has_interface: bool,
    #[serde(skip)]
    shows_game_errors: bool,
}

fn text(record: &Table, key: &str) -> Result<Option<String>> {
    Ok(record.get::<Option<LuaString>>(key)?.map(|text| text.to_string_lossy()))
}

fn required_text(record: &Table, key: &str) -> Result<String> {
    Ok(text(record, key)?.unwrap_or_default())
}

impl Report {
    pub(crate) fn of_refusals(addons: &AddOns) -> Report {
        let mut report =
            Report { has_interface: addons.list.iter().any(|addon| addon.is_of_game), ..Report::default() };
        for (_, AddOn { name, refusal, .. }) in addons.of_user() {
            match refusal {
                None => report.addons.push(name.clone()),
                Some(Refusal::Disabled) => {
                    report.not_loaded.push(format!("{name} is disabled by default: see --enable"))
                }
                Some(Refusal::Incompatible) => {
                    report.not_loaded.push(format!("{name} is for another game: see --game"))
                }
                Some(Refusal::Corrupt(problem)) => report.add_problem(Some(name), problem.clone()),
                Some(Refusal::DependencyMissing(needed)) => {
                    report.add_problem(Some(name), format!("{name} needs {needed}, which is missing"));
                }
                Some(Refusal::DependencyRefused(needed)) => {
                    report.not_loaded.push(format!("{name} needs {needed}, which cannot load"))
                }
            }
        }
        if !report.has_errors() && report.addons.is_empty() {
            report.add_problem(None, "no add-on can load".into());
        }
        report
    }

    pub(crate) fn add_problem(&mut self, addon: Option<&str>, message: String) {
        self.errors.push(Failure { addon: addon.map(Into::into), message, stack: Vec::new(), count: 1 });
    }

    pub(crate) fn add_problem_of(&mut self, addon: &AddOn, message: String) {
        self.add(Some(addon), Failure { addon: None, message, stack: Vec::new(), count: 1 });
    }

    fn add(&mut self, owner: Option<&AddOn>, failure: Failure) {
        let list = if owner.is_some_and(|addon| addon.is_of_game) {
            &mut self.game_errors
        } else {
            &mut self.errors
        };
        list.push(Failure { addon: owner.map(|addon| addon.name.clone()), ..failure });
    }

    /// The session has been halted. Unless a script has caught that, an error says already where it was.
    pub(crate) fn add_timeout(&mut self) {
        if !self.errors.iter().any(|error| error.message.ends_with(TOO_LONG)) {
            self.add_problem(None, TOO_LONG.into());
        }
    }

    pub(crate) fn group_by_addon(&mut self) {
        self.errors.sort_by(|a, b| a.addon.cmp(&b.addon));
    }

    /// Adds what the simulation has noted.
    pub(crate) fn add_findings(&mut self, game: &Table, blame: &Blame) -> Result<()> {
        let list = |name| game.call_function::<Vec<Table>>(name, ());
        for error in list("errors")? {
            let sources = required_text(&error, "sources")?;
            let files = Vec::from_iter(sources.lines().filter_map(|source| source.strip_prefix('@')));
            let mut message = blame.with_whole_path(&required_text(&error, "message")?, &files);
            let stack = blame.stack(&required_text(&error, "stack")?, &files);
            let mut owner = blame.owner(&message, &files, text(&error, "taint")?.as_deref());
            if message.ends_with(INTERRUPTED) {
                let place = stack
                    .first()
                    .and_then(|line| line.split_once(": "))
                    .map(|(place, _)| format!("{place}: "));
                message = place.unwrap_or_default() + TOO_LONG;
                // The session has not done its work, wherever it was.
                owner = owner.filter(|addon| !addon.is_of_game);
            }
            self.add(owner, Failure { addon: None, message, stack, count: error.get("count")? });
        }
        for test in list("tests")? {
            self.tests.push(Test { name: required_text(&test, "name")?, failure: text(&test, "failure")? });
        }
        for taint in list("taints")? {
            if blame.addons.index(&required_text(&taint, "addon")?).is_none() {
                continue;
            }
            let [addon, name, read_at] = ["addon", "name", "read_at"].map(|key| required_text(&taint, key));
            self.taint.push(Taint {
                addon: addon?,
                name: name?,
                read_at: read_at?,
                written_at: text(&taint, "written_at")?,
            });
        }
        let variables: Vec<_> = blame.addons.list.iter().flat_map(saved::declared).flatten().collect();
        for read in list("unknown")? {
            let name = required_text(&read, "name")?;
            if !profiles::wow::is_removed(&name) && !variables.contains(&name) {
                let places =
                    read.sequence_values::<LuaString>().map(|place| place.map(|text| text.to_string_lossy()));
                self.unknown.push(Unknown { name, places: places.collect::<Result<_>>()? });
            }
        }
        self.unknown.sort();
        Ok(())
    }

    /// Has the text list the errors within the game's own code, and not just count them.
    pub fn show_game_errors(&mut self) {
        self.shows_game_errors = true;
    }

    /// Nearly every add-on taints something, and seldom to any harm.
    pub fn leave_out_taint(&mut self) {
        self.taint.clear();
    }

    /// Whether anything failed.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty() || self.tests.iter().any(|test| test.failure.is_some())
    }

    /// One object, whose fields the manual lists.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }

    /// Whether `to_json` has written this.
    pub fn is_json(text: &[u8]) -> bool {
        let fields = serde_json::from_slice::<serde_json::Value>(text).unwrap_or_default();
        ["addons", "errors", "game_errors"].into_iter().all(|name| fields.get(name).is_some())
    }
}
