//! Watching errors, whose wording a program may show or match.

use vm::{Lua, Value};

use super::sites::Source;
use super::values::plainly;
use super::{Sighting, Tracer};
use crate::Rule;
use crate::finding::Difference;
use crate::library::{Outcome, without_function_name};
use crate::pair::differs;

impl Tracer {
    pub(super) fn error(&mut self, lua: &Lua, message: &[u8]) {
        let path = self.library_path(lua, 0);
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
                _ if tracer.is_sorting_nil(lua) => Some(Difference::possible(
                    Rule::ErrorMessage,
                    "gives an inconsistent order function nil, from beyond the list",
                    "raises \"invalid order function for sorting\"",
                )),
                _ => tracer.pair.wording_difference(message),
            }
        });
    }

    /// Whether the failing function's name has to be searched for, which the versions do differently.
    fn is_unnamed(&self, lua: &Lua) -> bool {
        differs!(self.pair, library.function_name_search)
            && lua.running().frame(lua, 0).is_some_and(|frame| frame.name().is_none())
    }

    /// Whether `table.sort` has called the failing function with nil.
    fn is_sorting_nil(&self, lua: &Lua) -> bool {
        let is_given_nil =
            |frame: vm::Frame| (1..=2).any(|n| frame.local(n).is_some_and(|(_, value)| value.is_nil()));
        differs!(self.pair, data.sort_guard)
            && self.library_path(lua, 1) == "table.sort"
            && lua.running().frame(lua, 0).is_some_and(is_given_nil)
    }

    /// The name of the function `level` calls out, if it is of the libraries.
    fn library_path(&self, lua: &Lua, level: usize) -> &'static str {
        let (pair, frame) = (self.pair, lua.running().frame(lua, level));
        let name = frame.and_then(|frame| self.library.get(&Value::from(frame.function()?).address()?));
        name.map_or("", |&name| &pair[name].path)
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
        let place = lua.running().frames(lua).take(200).find_map(|frame| {
            Some((frame.function()?.info().source, frame.current_line()?, frame.instruction()))
        });
        let Some((source, line, instruction)) =
            place.filter(|&place| self.is_first((place, message.len() % 8)))
        else {
            return;
        };
        let source = self.source_number(source);
        if let Some(difference) = judge(self) {
            self.emit(source, Sighting { message: message.into(), ..Sighting::on_line(line, difference) });
        } else if !message.is_empty()
            && (differs!(self.pair, syntax.operator_lines) || differs!(self.pair, syntax.call_line_is_start))
            && matches!(self.sources[source], Source::File(..))
        {
            let difference =
                Difference::possible(Rule::ErrorMessage, format!("blames line {line} for an error"), "");
            let message = [format!(":{line}: ").as_bytes(), message].concat();
            self.emit(
                source,
                Sighting { instruction, message, is_of_line: true, ..Sighting::on_line(line, difference) },
            );
        }
    }
}
