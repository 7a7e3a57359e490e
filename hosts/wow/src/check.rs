//! Finding, without running them, where add-ons use what this version of the game lacks or has deprecated.

use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashSet;
use frontends::tree::Span;
use moonphase::{Lua, Table, Value};

use crate::files::Action;
use crate::names::uses::{self, Role, Use};
use crate::names::{self, Names, is_for_deprecated};
use crate::session::{self, Session};
use crate::{Options, Report, saved};

/// What is wrong with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The game has no such global, function or member.
    Missing,
    /// It has no such event.
    UnknownEvent,
    /// It has it only for now.
    Deprecated,
}

/// A use of a name.
#[derive(Debug)]
pub struct Finding {
    /// What is wrong with it.
    pub fault: Fault,
    /// With its namespace.
    pub name: String,
    /// Its bytes in the code.
    pub span: Span,
    /// Whether its file asks if the name exists, and so may never reach the use.
    pub is_guarded: bool,
}

/// A file, or a piece of Lua in an XML file with the lines that it has there.
#[derive(Debug)]
pub struct Checked {
    /// The file.
    pub path: PathBuf,
    /// The code.
    pub code: Vec<u8>,
    /// In the order of the code.
    pub findings: Vec<Finding>,
}

/// What exists once the game's code has loaded, and what any add-on adds.
struct Known {
    globals: Table,
    events: Table,
    of_game: Names,
    of_addons: Names,
    saved: Vec<String>,
}

impl Known {
    fn has(&self, name: &str) -> bool {
        let member =
            |owner: Value, key| owner.as_table()?.raw_get::<Value>(key).ok().filter(|value| !value.is_nil());
        name.split('.').try_fold(Value::Table(self.globals.clone()), member).is_some()
            || self.of_game.defined.contains_key(name)
            || [&self.of_game, &self.of_addons].iter().any(|names| names.may_name_child(name))
    }

    /// Only a namespace is known to have no more members than it has now.
    fn fault(&self, name: &str) -> Option<Fault> {
        let is_own = |name: &str| {
            self.of_addons.defined.contains_key(name) || self.saved.iter().any(|own| own == name)
        };
        let is_judged = name.rsplit_once('.').is_none_or(|(owner, _)| {
            let is_namespace = owner.starts_with("C_") && !owner.contains('.') || owner.starts_with("Enum.");
            is_namespace && self.has(owner) && !is_own(owner)
        });
        match self.of_game.defined.get(name) {
            _ if is_own(name) => None,
            Some(chunk) if is_for_deprecated(chunk) => Some(Fault::Deprecated),
            _ => (is_judged && !self.has(name)).then_some(Fault::Missing),
        }
    }

    /// None if the code does not compile.
    fn findings(&self, code: &[u8]) -> Option<Vec<Finding>> {
        let tree = uses::parse(code)?;
        let uses = uses::uses(&tree);
        let tested = HashSet::from_iter(
            uses.iter().filter(|it| matches!(it.role, Role::Tested | Role::Fallback)).map(|it| it.path),
        );
        let finding = |&Use { path, role, span }: &Use| {
            let name = path.text(&tree);
            let fault = match role {
                Role::Read | Role::Called | Role::Indexed => self.fault(&name)?,
                Role::Event if !self.events.contains_key(name.to_uppercase()).ok()? => Fault::UnknownEvent,
                _ => return None,
            };
            // Libraries have methods of the same names, for messages of their own.
            let is_guarded = tested.contains(&path) || role == Role::Event && name != name.to_uppercase();
            Some(Finding { fault, name, span, is_guarded })
        };
        let mut findings = Vec::from_iter(uses.iter().filter_map(finding));
        findings.sort_by_key(|finding| finding.span);
        Some(findings)
    }
}

/// The game's code runs, since some of its names are made only then. The report has what cannot be checked.
pub fn check(options: &Options) -> Result<(Vec<Checked>, Report)> {
    let lua = session::new_state(options)?;
    Session::attach(&lua, options)?;
    let checked = Session::with(&lua, |session| check_in(&lua, session));
    std::mem::forget(lua);
    checked
}

fn check_in(lua: &Lua, session: &Session) -> Result<(Vec<Checked>, Report)> {
    session.load_all(lua, true)?;
    let known = Known {
        globals: lua.globals(),
        events: session.game.get("events")?,
        of_game: session.names(true),
        of_addons: session.names(false),
        saved: session.addons.list.iter().flat_map(saved::declared).flatten().collect(),
    };
    let mut report = Report::of_refusals(&session.addons);
    let mut checked = Vec::new();
    for (index, addon) in session.addons.of_user() {
        for step in &session.steps[index] {
            if let Action::Problem(problem) = &step.action {
                report.add_problem_of(addon, problem.clone());
            }
            for code in names::chunks(step) {
                match known.findings(&code) {
                    Some(findings) => checked.push(Checked { path: step.path.clone(), code, findings }),
                    None => report.add_problem_of(addon, format!("{} does not compile", step.name)),
                }
            }
        }
    }
    Ok((checked, report))
}
