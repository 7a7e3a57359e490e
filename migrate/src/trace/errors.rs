//! Watching errors, whose wording a program may show or match.

use vm::{Lua, Value};

use super::values::plainly;
use super::{Sighting, Tracer};
use crate::Rule;
use crate::finding::Difference;
use crate::library::{Outcome, without_function_name};
use crate::pair::differs;

impl Tracer {
    pub(super) fn error(&mut self, lua: &Lua, message: &[u8]) {
        let callee = lua
            .running()
            .frame(lua, 0)
            .and_then(|frame| self.library.get(&Value::from(frame.function()?).address()?));
        let path = callee.map_or("", |&name| &self.pair[name].path);
        // These pass on the program's own words.
        if ["error", "assert"].contains(&path) {
            return;
        }
        self.report_error(lua, message, |tracer| {
            let arguments: Vec<_> = (1..=lua.top()).map(|slot| plainly(lua.get(slot))).collect();
            let outcomes =
                (!path.is_empty()).then(|| tracer.twins.run_on(tracer.pair, path, [&arguments; 2])).flatten();
            match outcomes {
                Some([old @ Outcome::Error(_), new])
                    if old.agrees_with(&Outcome::Error(without_function_name(message)))
                        && !old.agrees_with(&new) =>
                {
                    let rule = if new.is_error() { Rule::ErrorMessage } else { Rule::LibraryResult };
                    Some(Difference::possible(
                        rule,
                        old.describe(&tracer.pair.old),
                        new.describe(&tracer.pair.new),
                    ))
                }
                _ if message.starts_with(b"bad argument") && tracer.is_unnamed(lua) => {
                    Some(Difference::possible(
                        Rule::ErrorMessage,
                        format!("raises {}", crate::finding::quoted(message)),
                        "names the function otherwise",
                    ))
                }
                _ => tracer.pair.wording_difference(message),
            }
        });
    }

    /// Whether the failing function's name has to be searched for, which the versions do differently.
    fn is_unnamed(&self, lua: &Lua) -> bool {
        differs!(self.pair, library.function_name_search)
            && lua.running().frame(lua, 0).is_some_and(|frame| frame.name().is_none())
    }

    /// An error that is not text ends the program.
    pub(super) fn uncaught_object(&mut self, lua: &Lua) {
        self.report_error(lua, b"", |tracer| {
            differs!(tracer.pair, command.error_report).then(|| {
                Difference::certain(
                    Rule::ErrorMessage,
                    "ends with an error that is not text",
                    "reports such an error otherwise",
                )
            })
        });
    }

    /// Reports at the innermost line of Lua, for the first few messages there.
    fn report_error(
        &mut self,
        lua: &Lua,
        message: &[u8],
        judge: impl FnOnce(&mut Self) -> Option<Difference>,
    ) {
        let place = lua
            .running()
            .frames(lua)
            .take(200)
            .find_map(|frame| Some((frame.function()?.info().source, frame.current_line()?)));
        let Some((source, line)) = place.filter(|&place| self.is_first((place, message.len() % 8))) else {
            return;
        };
        let (source, message) = (self.source_number(source), message.into());
        if let Some(difference) = judge(self) {
            self.emit(source, Sighting { message, ..Sighting::on_line(line, difference) });
        }
    }
}
