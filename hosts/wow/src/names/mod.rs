//! Which names a body of code defines, and which it expects of the game.
//!
//! The game's documentation leaves out its older functions, its texts and some constants. But its own code uses them,
//! so a name which that code relies on and never defines must be the game's.

pub mod uses;

use foldhash::{HashMap, HashSet};
use moonphase::{IntoLua, Lua, Value};
use rayon::prelude::*;
use uses::{Demand, Role, Use};

use crate::files::{Action, Step};
use crate::paths;
use crate::xml::Element;

const MAX_WIDGET_NAME: usize = 200;

#[derive(Debug, Default)]
pub struct Names {
    /// By an assignment, or as the name of a widget. Each has the chunk that defines it, outside the game's files of
    /// deprecated names if there is one.
    pub defined: HashMap<String, String>,
    /// What some chunk uses in each way, without testing whether it exists.
    called: HashSet<String>,
    read: HashSet<String>,
    indexed: HashSet<String>,
    /// For each function and the index of a result, the first in order of the demands on that.
    results: HashMap<(String, u8), Demand>,
    prefixes: HashSet<String>,
    events: HashSet<String>,
}

/// Whether a chunk of the game's is there to keep old names working.
pub fn is_for_deprecated(chunk: &str) -> bool {
    chunk.contains("Deprecated")
}

/// The code of a step: a file, or the scripts within an element.
pub fn chunks(step: &Step) -> Vec<Vec<u8>> {
    fn handlers(element: &Element, chunks: &mut Vec<Vec<u8>>) {
        let has_code = |child: &&Element| element.tag == "Scripts" && !child.text.trim_ascii().is_empty();
        chunks.extend(element.children.iter().filter(has_code).map(Element::code));
        element.children.iter().for_each(|child| handlers(child, chunks));
    }
    let mut chunks = Vec::new();
    match &step.action {
        Action::File => chunks.extend(paths::read_text(&step.path)),
        Action::Code(element) => chunks.push(element.code()),
        Action::Widget(element) => handlers(element, &mut chunks),
        Action::Problem(_) => {}
    }
    chunks
}

impl Names {
    /// A chunk that does not compile adds nothing, and is reported when it is run.
    pub fn of<'a>(steps: impl ParallelIterator<Item = &'a Step>) -> Names {
        steps.fold(Names::default, Names::with_step).reduce(Names::default, Names::merge)
    }

    fn with_step(mut self, step: &Step) -> Names {
        if let Action::Widget(element) = &step.action {
            self.add_element(element, &step.name);
        }
        for tree in chunks(step).iter().filter_map(|code| uses::parse(code)) {
            let uses =
                HashSet::from_iter(uses::uses(&tree).into_iter().map(|Use { path, role, .. }| (path, role)));
            for &(path, role) in &uses {
                let is_relied_on = !uses.contains(&(path, Role::Tested));
                if role == Role::Indexed && is_relied_on {
                    self.indexed.insert(path.text(&tree));
                }
                match role {
                    Role::Result(index, demand) => self.demand((path.text(&tree), index), demand),
                    Role::Written => self.define(path.text(&tree), &step.name),
                    Role::Called if is_relied_on => _ = self.called.insert(path.text(&tree)),
                    Role::Read | Role::Fallback | Role::Indexed if is_relied_on => {
                        _ = self.read.insert(path.text(&tree))
                    }
                    Role::Prefix => _ = self.prefixes.insert(path.text(&tree)),
                    Role::Event => _ = self.events.insert(path.text(&tree)),
                    _ => {}
                }
            }
        }
        self
    }

    fn add_element(&mut self, element: &Element, chunk: &str) {
        let attribute =
            |name| element.attribute(name).map(|value| String::from_utf8_lossy(value).into_owned());
        if let Some(name) = attribute("name").filter(|_| element.tag != "Attribute") {
            self.define(name, chunk);
        }
        self.called.extend(attribute("function"));
        self.read.extend(attribute("value").filter(|_| element.attribute("type") == Some(b"global")));
        self.read.extend([attribute("text"), attribute("color")].into_iter().flatten());
        let is_color = attribute("key").is_some_and(|key| key.to_lowercase().contains("color"));
        self.indexed
            .extend([attribute("color"), attribute("value").filter(|_| is_color)].into_iter().flatten());
        element.children.iter().for_each(|child| self.add_element(child, chunk));
    }

    /// Whether it is the name of a widget, followed by names of children, which start with `$parent`.
    pub fn may_name_child(&self, name: &str) -> bool {
        let mut ends_of_widgets = Vec::new();
        for end in (1..=name.len().min(MAX_WIDGET_NAME)).filter(|&end| name.is_char_boundary(end)) {
            let is_child =
                |&start: &usize| self.defined.contains_key(&format!("$parent{}", &name[start..end]));
            if self.defined.contains_key(&name[..end]) || ends_of_widgets.iter().any(is_child) {
                ends_of_widgets.push(end);
            }
        }
        ends_of_widgets.last() == Some(&name.len())
    }

    fn demand(&mut self, result: (String, u8), demand: Demand) {
        self.results.entry(result).and_modify(|known| *known = demand.min(*known)).or_insert(demand);
    }

    fn define(&mut self, name: String, chunk: &str) {
        let known = self.defined.entry(name).or_insert_with(|| chunk.into());
        if is_for_deprecated(known) && !is_for_deprecated(chunk) {
            *known = chunk.into();
        }
    }

    fn merge(mut self, other: Names) -> Names {
        other.defined.into_iter().for_each(|(name, chunk)| self.define(name, &chunk));
        self.called.extend(other.called);
        self.read.extend(other.read);
        self.indexed.extend(other.indexed);
        other.results.into_iter().for_each(|(result, demand)| self.demand(result, demand));
        self.prefixes.extend(other.prefixes);
        self.events.extend(other.events);
        self
    }

    /// Those of `names` whose global nothing here defines, in order.
    fn undefined<'a>(&self, names: &'a HashSet<String>) -> Vec<&'a str> {
        let root = |name: &'a str| name.split('.').next().unwrap_or(name);
        let is_games = |name: &str| ["Enum.", "Constants.", "C_"].iter().any(|start| name.starts_with(start));
        let is_defined = |name: &'a str| {
            self.defined.contains_key(name) || !is_games(name) && self.defined.contains_key(root(name))
        };
        let mut undefined = Vec::from_iter(names.iter().map(String::as_str).filter(|name| !is_defined(name)));
        undefined.sort_unstable();
        undefined
    }
}

/// The lists `called`, `read`, `indexed`, `prefixes` and `events` of what is not defined, the set `defined`, and
/// `results`, which has demands under keys such as `GetMoney 1`.
impl IntoLua for &Names {
    fn into_lua(self, lua: &Lua) -> moonphase::Result<Value> {
        let lists = [
            ("called", &self.called),
            ("read", &self.read),
            ("indexed", &self.indexed),
            ("prefixes", &self.prefixes),
            ("events", &self.events),
        ];
        let table = lua.create_table_from(lists.map(|(key, names)| (key, self.undefined(names))))?;
        let results = self.results.iter().filter(|((name, _), _)| !self.defined.contains_key(name));
        let results = results.map(|((name, index), demand)| {
            (format!("{name} {}", u32::from(*index) + 1), format!("{demand:?}"))
        });
        table.set("results", lua.create_table_from(results)?)?;
        let globals = self.defined.keys().filter(|name| !name.contains('.'));
        table.set("defined", lua.create_table_from(globals.map(|name| (&**name, true)))?)?;
        Ok(Value::Table(table))
    }
}
