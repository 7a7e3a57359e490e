//! Error messages that the versions word differently.

use memchr::memmem;

use crate::Rule;
use crate::finding::{Difference, quoted};
use crate::pair::{Pair, differs};

struct Wording {
    row: &'static str,
    differs: fn(&Pair) -> bool,
    /// A message with any of these in it is worded otherwise where the row differs.
    fragments: &'static [&'static str],
}

macro_rules! wordings {
    ($($area:ident.$row:ident: $($fragment:literal)*;)*) => {
        &[$(Wording {
            row: stringify!($row),
            differs: |pair| differs!(pair, $area.$row),
            fragments: &[$($fragment),*],
        }),*]
    };
}

static WORDINGS: &[Wording] = wordings! {
    runtime.type_error_type_first: "' (a " " value (";
    runtime.type_names_from_metatable: "a userdata value" "a FILE* value";
    runtime.order_error_confuses_threads: "compare two string values" "compare two thread values" "string with thread" "thread with string";
    library.bad_upvalue_message: "invalid upvalue index" "index out of range";
    data.long_width_is_bad_option: "width or precision too long" "invalid option '%";
    syntax.mode_error_has_details: "attempt to load a" "attempt to load chunk";
    syntax.names_unknown_fields: "field '?'" "attempt to index a " "attempt to call a ";
    syntax.brief_jump_errors: "label" "no loop to break" "jumps into the scope";
    system.names_closed_default_file: "file is closed";
    runtime.for_error_names_type: "'for' limit" "'for' initial" "'for' step m" "bad 'for'";
    runtime.call_error_names_callee:
        "attempt to call a number value" "attempt to call a boolean value" "(for iterator" "(metamethod";
    runtime.index_chain_is_loop: "loop in gettable" "loop in settable" "chain too long; possible loop";
    runtime.yield_across_message: "attempt to yield across";
    runtime.yield_outside_message: "attempt to yield";
    runtime.resume_refusal_names_status:
        "cannot resume running" "cannot resume normal" "cannot resume non-suspended";
    data.string_arithmetic_metamethods: "arithmetic on a string value" " a 'string' with" "with a 'string'";
    syntax.traces_env_copies: "field '?'" "field 'integer index'";
    syntax.quotes_token_classes: "<eof>" "<name>";
    syntax.limit_error_names_token: "has more than" "(limit is";
    syntax.register_overflow: "expression too complex" "too many registers";
    syntax.long_string_error_has_start: "unfinished long";
    syntax.call_ends_statement: "'=' expected near" "syntax error near";
    syntax.nesting: "syntax levels" "C levels" "C stack overflow";
    syntax.unprintable: "char(" "<\\";
    library.always_names_given_type: "nil or table expected" "thread expected" "table or string expected";
    library.coroutine_type_name: "coroutine expected" "thread expected";
    library.native_coroutine_body: "Lua function expected";
    library.info_expects_function_or_level: "function or level expected";
    library.require_detects_loops: "loop or previous error";
    library.searchers_break_lines: "' not found:";
    data.bad_byte_message: "invalid value" "value out of range";
    data.short_balance_message: "unbalanced pattern" "missing arguments to '%b'";
    data.names_bad_back_reference: "invalid capture index";
    data.names_bad_replacement_capture: "invalid capture index";
    data.gsub_names_bad_type: "string/function/table expected";
    data.remove_blames: "position out of bounds";
    data.sort_guard: "invalid order function";
    data.utf8_says_bounds: "out of bounds" "position out of";
    system.failed_open_blames_argument: "No such file or directory)";
    system.default_file_adjective: "put file is closed";
    system.date_result_noun: "result cannot be represented";
    system.date_fields_from_year: "missing in date table";
};

/// What the new version does where the old one raises an error that it does not have.
fn lifted_error(pair: &Pair, message: &[u8]) -> Option<(Rule, &'static str)> {
    let (has, loses_integers) = (|text| contains(message, text), !pair.new.number.integers);
    if has("attempt to perform 'n") && loses_integers {
        Some((Rule::IntegerArithmetic, "divides floats, which gives no error"))
    } else if has("invalid key to 'next'") && pair.old.number.integers && loses_integers {
        Some((Rule::IntegerArithmetic, "takes a whole float for the same key as the integer"))
    } else if has("bitwise operation on a string") && differs!(pair, runtime.operators_coerce_strings) {
        pair.new.runtime.operators_coerce_strings.then_some((Rule::StringArithmetic, "converts a numeral"))
    } else if has("stack overflow") && differs!(pair, runtime.call_depth_limit) {
        Some((Rule::RuntimeLimit, "lets calls nest to another depth"))
    } else {
        None
    }
}

pub(crate) fn rows() -> impl Iterator<Item = &'static str> {
    WORDINGS.iter().map(|wording| wording.row)
}

fn contains(text: &[u8], fragment: &str) -> bool {
    memmem::find(text, fragment.as_bytes()).is_some()
}

/// A type error with its type and its variable the other way round.
fn turned_round(message: &str) -> Option<String> {
    let (before, last) = message.strip_suffix(')')?.rsplit_once(" (")?;
    let opening = ["a ", "local '", "global '", "field '", "upvalue '", "method '", "constant '"];
    let start = opening.iter().filter_map(|word| before.rfind(&format!(" {word}"))).max()?;
    Some(format!("{} {last} ({})", &before[..start], &before[start + 1..]))
}

impl Pair {
    /// An error that the old version raises with this message.
    pub(crate) fn wording_difference(&self, message: &[u8]) -> Option<Difference> {
        let old = format!("raises {}", quoted(message));
        if let Some((rule, new)) = lifted_error(self, message) {
            return Some(Difference::possible(rule, old, new));
        }
        let applies = |wording: &&Wording| {
            (wording.differs)(self) && wording.fragments.iter().any(|fragment| contains(message, fragment))
        };
        let new = match WORDINGS.iter().find(applies)?.row {
            "type_error_type_first" => {
                format!("raises {}", quoted(turned_round(str::from_utf8(message).ok()?)?.as_bytes()))
            }
            row => format!("words it otherwise (`{row}`)"),
        };
        Some(Difference::possible(Rule::ErrorMessage, old, new))
    }

    /// A string literal that expects the old wording of a type error.
    pub(crate) fn expected_wording_difference(&self, literal: &[u8]) -> Option<Difference> {
        if literal.len() < 20 || !differs!(self, runtime.type_error_type_first) {
            return None;
        }
        let rest = &literal[memmem::find(literal, b"attempt to ")?..];
        let is_variable_first =
            ["index", "call", "arithmetic on", "concatenate", "length of"].iter().any(|verb| {
                ["local", "global", "field", "upvalue", "method"]
                    .iter()
                    .any(|kind| contains(rest, &format!("{verb} {kind}")))
            });
        let is_type_first = contains(rest, " value (") || contains(rest, " value %(");
        let has_type_first = self.old.runtime.type_error_type_first;
        (if has_type_first { is_type_first } else { is_variable_first }).then(|| {
            let with = "words a type error as \"a nil value (local 'x')\"";
            Difference::by_rule(
                Rule::ErrorMessage,
                has_type_first,
                with,
                "words it as \"local 'x' (a nil value)\"",
            )
            // A template may be for the program's own messages.
            .certain_if(!contains(rest, "'%s'"))
        })
    }
}
