//! nginx's variables: where a request keeps them, and how they are found.

mod built_in;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bytes::Bytes;

use super::Request;
use crate::config::values::ON_NGINX;
use crate::config::{Declared, Template, values};
use crate::foreign::regex::Regex;
use crate::log::{self, Level};
use crate::worker::worker;
use built_in::Source;

/// A variable whose value needs more others than this is taken to need itself.
const MAX_NESTING: usize = 100;

/// The values that have been set or looked up. Nil is none.
pub type Values = Rc<RefCell<Vec<(Bytes, Option<Bytes>)>>>;

/// A regular expression could not tell whether it matches, and the log says why. It may guard an access rule, so the
/// request must go no further.
pub struct GaveUp;

/// What a name is before any declaration.
#[derive(PartialEq, Eq)]
pub enum Kind {
    Unknown,
    /// It has a value, and a configuration may give it another.
    Open,
    Fixed,
    /// nginx has it, and this server does not.
    Unsupported,
}

pub fn kind(name: &[u8]) -> Kind {
    match built_in::find(name) {
        _ if matches!(name, [b'1'..=b'9']) => Kind::Open,
        _ if matches!(name, b"args" | b"limit_rate" | b"proxy_host" | b"proxy_port") => Kind::Open,
        Some(Source::Family(..)) if !built_in::is_fixed_header(name) => Kind::Open,
        Some(Source::Unsupported) => Kind::Unsupported,
        Some(_) => Kind::Fixed,
        None => Kind::Unknown,
    }
}

impl Request {
    /// `name` is in lower case.
    pub fn variable(&self, name: &[u8]) -> Option<Bytes> {
        thread_local!(static NESTING: Cell<usize> = const { Cell::new(0) });
        if let [b'1'..=b'9', ..] = name {
            return self.captures.borrow().get(values::digits(name)? as usize).cloned();
        } else if let Some(values) = self.variables.get()
            && let Some((_, value)) = values.borrow().iter().find(|(own, _)| own == name)
        {
            return value.clone();
        }
        let outer = NESTING.replace(NESTING.get() + 1);
        if outer == MAX_NESTING {
            log::write_for(
                self,
                Level::Error,
                format!("cycle while evaluating variable \"{}\"", name.escape_ascii()),
            );
        }
        let (value, is_kept) = if outer < MAX_NESTING { self.evaluate(name) } else { (None, false) };
        // After a cycle, nothing more is looked up until the outermost has its value.
        if NESTING.get() <= MAX_NESTING || outer == 0 {
            NESTING.set(outer);
        }
        // nginx would have sent the page that a filter has asked for by now, and would keep what that leaves.
        if is_kept && worker().config().variables.is_used(name) && !self.is_interrupted() {
            self.store(name, value.clone());
        }
        value
    }

    /// Also tells whether a request may keep the value.
    fn evaluate(&self, name: &[u8]) -> (Option<Bytes>, bool) {
        let declared = worker().config().variables.declared.get(name);
        match declared {
            Some(Declared::Map(map)) => {
                let value =
                    map.find(self.fill(&map.source), |pattern, subject| self.capture(pattern, subject).ok());
                return (Some(value.map(|value| self.fill(value)).unwrap_or_default()), !map.is_volatile);
            }
            Some(Declared::Absent) => return (None, true),
            Some(Declared::Empty) | None => {}
        }
        match built_in::find(name) {
            Some(Source::Live(get)) => (get(self), false),
            Some(Source::Kept(get)) => (get(self), true),
            Some(Source::Family(get, member, is_kept)) => (get(self, member), is_kept),
            Some(Source::Tls(get)) => (get(&self.connection.wire), false),
            None if declared.is_some() => {
                if self.settings().routing.warns_of_unset {
                    log::write_for(
                        self,
                        Level::Warn,
                        format!("using uninitialized \"{}\" variable", name.escape_ascii()),
                    );
                }
                (Some(Bytes::new()), true)
            }
            Some(Source::Unsupported) | None => (None, false),
        }
    }

    /// As `ngx.var` has it. The error is a message.
    pub fn variable_for_lua(&self, name: &[u8]) -> Result<Option<Bytes>, String> {
        if is_for_directives(name) {
            return Ok(None);
        }
        // What a request keeps of a family's members is for directives alone.
        if let Some(Source::Family(get, member, _)) = built_in::find(name)
            && !built_in::is_fixed_header(name)
            && !worker().config().variables.declared.contains_key(name)
        {
            return Ok(get(self, member));
        }
        match self.variable(name) {
            None if kind(name) == Kind::Unsupported => {
                Err(format!("the \"{}\" variable is not supported{ON_NGINX}", name.escape_ascii()))
            }
            value => Ok(value),
        }
    }

    /// The error is a message for Lua code.
    pub fn set_variable(&self, name: &[u8], value: Option<Bytes>) -> Result<(), String> {
        let (variables, shown) = (&worker().config().variables, name.escape_ascii());
        if name == b"args" || variables.declared.contains_key(name) && variables.is_used(name) {
            self.assign(name, value);
            return Ok(());
        }
        Err(match kind(name) {
            _ if name == b"limit_rate" => {
                format!("setting the \"limit_rate\" variable is not supported{ON_NGINX}")
            }
            _ if variables.declared.contains_key(name) => {
                format!("variable \"{shown}\" cannot be assigned a value")
            }
            Kind::Fixed | Kind::Unsupported => format!("variable \"{shown}\" not changeable"),
            Kind::Open | Kind::Unknown => {
                format!(
                    "variable \"{shown}\" not found for writing; declare it first, as in \"set ${shown} '';\""
                )
            }
        })
    }

    pub(super) fn assign(&self, name: &[u8], value: Option<Bytes>) {
        if name == b"args" { self.set_query(value.unwrap_or_default()) } else { self.store(name, value) }
    }

    pub fn variables(&self) -> &Values {
        self.variables.get_or_init(Values::default)
    }

    fn store(&self, name: &[u8], value: Option<Bytes>) {
        let mut values = self.variables().borrow_mut();
        match values.iter_mut().find(|(own, _)| own == name) {
            Some((_, old)) => *old = value,
            None => values.push((Bytes::copy_from_slice(name), value)),
        }
    }

    pub fn fill(&self, template: &Template) -> Bytes {
        template.fill(|name| self.variable(name))
    }

    /// Whether it matches. If so, its groups become variables.
    pub(super) fn capture(&self, pattern: &Regex, subject: &Bytes) -> Result<bool, GaveUp> {
        let found = pattern.first_match(subject).map_err(|problem| {
            log::write_for(self, Level::Alert, problem);
            GaveUp
        });
        let Some(mut groups) = found? else { return Ok(false) };
        let text = |group: &Option<std::ops::Range<usize>>| subject.slice(group.clone().unwrap_or_default());
        for (name, index) in &pattern.names {
            self.store(&name.to_ascii_lowercase(), Some(text(&groups[*index])));
        }
        while groups.pop_if(|group| group.is_none()).is_some() {}
        self.captures.replace(groups.iter().map(text).collect());
        Ok(true)
    }
}

/// nginx lets only directives name these.
fn is_for_directives(name: &[u8]) -> bool {
    matches!(name, b"proxy_host" | b"proxy_port" | b"proxy_add_x_forwarded_for")
}
