//! The kinds of finding. Their names are stable: reports and suppressions use them.
//!
//! The comment on each is what `moonphase explain` prints. `rows` lists the rows of `semantics` that it hangs on,
//! beside those that its entries in `library` and `wording` name.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage, EnumProperty, EnumString};

/// A kind of finding.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumIter,
    EnumMessage,
    EnumProperty,
    EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// A name is a reserved word on the new version
    ///
    /// The fix renames a local, and writes a field or global in brackets, as in `t["goto"]`.
    #[strum(props(rows = "goto global_is_reserved goto_is_contextual"))]
    ReservedWord,
    /// An escape in a string means something else, or is an error
    ///
    /// The fix spells the same bytes in a way that every version reads alike.
    #[strum(props(rows = "escapes max_code_point"))]
    StringEscape,
    /// A numeral is malformed, or has another value
    ///
    /// Hexadecimal floats, a numeral that touches a word, and integers beyond 2^53. The fix writes the old value,
    /// where the new version can hold it.
    #[strum(props(rows = "numeral_extent integers binary_numerals"))]
    Numeral,
    /// `[[` inside a long string or comment is an error
    ///
    /// The fix adds equals signs to the outer brackets.
    #[strum(props(rows = "nested_brackets_are_error"))]
    NestedBrackets,
    /// `goto` and labels do not exist
    ///
    /// The fix turns a forward jump into a `break` out of `repeat ... until true`. Write a backward one as a loop.
    #[strum(props(rows = "goto"))]
    Goto,
    /// A statement may not stand where it does
    ///
    /// A lone `;`, a `break` before the end of its block, or a call whose `(` starts a line. All have fixes.
    #[strum(props(rows = "empty_statement break_ends_block ambiguous_call_is_error"))]
    StatementForm,
    /// `//` and the bitwise operators do not exist
    ///
    /// The fix uses `math.floor` or a library of bit operations where the operands are known to suit, and else a helper.
    /// That raises an error for a result that a float cannot hold, so an operator that needs 64 bits has no fix.
    #[strum(props(rows = "integer_operators"))]
    IntegerOperator,
    /// `<const>` and `<close>` do not exist, or may not come first
    ///
    /// The fix drops `<const>`. For `<close>` it has a helper run the rest of the block and then close the value,
    /// unless that rest jumps out of the block, uses `...` or may yield where it cannot.
    #[strum(props(rows = "attributes leading_attribute"))]
    Attribute,
    /// `global` declarations do not exist
    ///
    /// The fix drops the declaration and keeps any assignment.
    #[strum(props(rows = "global_declarations"))]
    GlobalDeclaration,
    /// The table of a function's extra arguments comes or goes
    ///
    /// 5.1 has the implicit local `arg`, which hides the script's, and 5.5 has `...name`. The fix declares the table.
    #[strum(props(rows = "arg_local named_varargs"))]
    VarargTable,
    /// The first variable of a `for` is read-only
    ///
    /// The fix declares a local of the same name at the top of the body.
    #[strum(props(rows = "constant_loop_variable"))]
    LoopVariable,
    /// `_ENV` starts or stops holding the globals
    ///
    /// The fix writes `_ENV.name` for each global in the scope of a local `_ENV`, or renames an ordinary variable.
    #[strum(props(rows = "env_variable"))]
    EnvVariable,
    /// The file does not compile on the new version
    ///
    /// It passes one of that compiler's limits, reuses a label, or starts with a byte-order mark. Only the first such
    /// error of a file shows, once its other findings of syntax are gone.
    #[strum(props(rows = "max_upvalues max_registers nesting local_limit_counts_registers closing \
                          knows_byte_order_mark numeric_loop_locals generic_loop_locals \
                          labels_may_shadow high_bytes_are_letters"))]
    CompileError,

    /// A name of the libraries does not exist on the new version
    ///
    /// The fix uses its successor, or a helper. A test such as `table.unpack or unpack` is no finding.
    #[strum(props(
        rows = "environments searchers_field compat_loaders gfind_is_an_error module_sets_upvalue searchers_alias cdata"
    ))]
    RemovedName,
    /// A name that is nil on the old version is part of the new one's libraries
    ///
    /// Code that fails or takes another path for lack of it no longer does.
    AddedName,
    /// A string that the libraries hold is another, such as `_VERSION`
    ///
    /// A comparison of `_VERSION` is a guard, and no finding.
    #[strum(props(rows = "config_ends_line"))]
    LibraryConstant,
    /// Code that is built for `load` has a finding of its own
    ///
    /// Change the code that builds the text.
    #[strum(props(rows = "any_chunk_skips_hash_line early_arg"))]
    LoadedCode,
    /// A module sets a global on the old version only
    ///
    /// A C module for 5.1 usually stores itself under its name, and one for a later version does not. Keep what
    /// `require` returns. The fix does so for the modules that are known to return themselves.
    /// From 5.2, `lua -l` stores what a module returns under its name, so one that sets that global must return it.
    #[strum(props(rows = "openers_publish require_option"))]
    ModuleGlobal,

    /// A number turns into different text
    ///
    /// From 5.3 a whole float ends in `.0` and a large integer has all its digits. 5.5 writes as many digits as a
    /// float needs. It shows in output, and in keys and file names built with `..`. The fix formats as before.
    #[strum(props(rows = "marks_whole_floats floats_round_trip write_marks_floats integers nan_shows_sign"))]
    NumberText,
    /// A fraction is given where an integer is expected
    ///
    /// 5.1 and 5.2 cut it off, as in `("%d"):format(n / 2)`; later versions raise an error. The fix cuts it off.
    #[strum(props(rows = "integer_arguments_truncate format_integer date_fields seek_checks_float_offset"))]
    FractionalArgument,
    /// Arithmetic is done on 64-bit integers on one version and on floats on the other
    ///
    /// Integers wrap where floats grow, are exact where floats round, and cannot be divided by zero. Towards a
    /// version with integers, the fix computes as floats do. Towards one without, it keeps the low 32 bits exact where
    /// a mask drops the others.
    #[strum(props(rows = "integers"))]
    IntegerArithmetic,
    /// `%` gives another result
    ///
    /// It shows with an infinite or zero divisor and with huge operands. The fix calls a helper with the old formula.
    #[strum(props(rows = "floored_modulo modulo_sign_underflows"))]
    Modulo,
    /// Arithmetic on a string gives another kind of number, fails, or calls a metamethod on one version only
    ///
    /// The fix converts the string first.
    #[strum(props(rows = "operators_coerce_strings string_arithmetic_metamethods"))]
    StringArithmetic,
    /// A numeric `for` takes other values
    ///
    /// Its step is zero, its limit is the largest integer, or its start is lost beside its step. The fix has a
    /// helper count as before.
    #[strum(props(rows = "numeric_loop float_loop_starts_exactly"))]
    NumericLoop,
    /// A string is read as another number, or as none
    ///
    /// `inf`, `nan`, text after a NUL, and numerals in a given base.
    #[strum(props(rows = "reads_inf_and_nan numeral_ends_at_nul reads_numbers_with_scanf"))]
    NumberParsing,
    /// A seed, or the lack of one, gives another sequence of random numbers
    ///
    /// Code that needs one sequence everywhere must bring its own generator.
    RandomSequence,

    /// A metamethod is honoured by one version only
    ///
    /// For `#`, comparisons, `pairs`, `ipairs` and the `table` library, the fix calls a helper that does as before.
    #[strum(props(
        rows = "table_len_metamethod eq_needs_same_handler order_needs_same_handler le_falls_back_to_lt \
                          compat_le_falls_back_to_lt call_chains key_checked_before_newindex loop_closes_value \
                          close_passes_nil_error tostring_converts_result tostring_checks_result \
                          print_calls_tostring generic_loop compat_ipairs_metamethod"
    ))]
    Metamethod,
    /// `#` finds another border in a table with holes
    ///
    /// Any border is allowed. Keep the length in a field, or use `select("#", ...)`. The new border is that of a table
    /// with the same keys and the same size of array part, so a table with another history may give a third. For
    /// LuaJIT, which sizes that part otherwise, each likely size is tried. Where the old border was the largest key, the fix calls a helper that gives that.
    #[strum(props(rows = "border_search nil_store_takes_slot array_third_full rehash_keeps_array \
                          rehash_leaves_room border_probes_at_random constructor_templates \
                          open_list_leaves_spare array_quarter_full array_holds_zero least_part_size"))]
    Border,
    /// A constructor gives one key two values, of which each version keeps another
    ///
    /// Give each key once, unless the code means to tell LuaJIT from the others.
    #[strum(props(rows = "later_field_replaces_item"))]
    RepeatedKey,
    /// The result depends on the order in which a loop visits a table
    ///
    /// No version promises one. Collect the keys and sort them. Only `--shuffle-pairs` finds this.
    #[strum(props(rows = "number_hash strings_have_fixed_hashes rehash_goes_backwards"))]
    TraversalOrder,
    /// Two closures of one function are the same value on one version only
    ///
    /// Do not rely on the identity of a function that captures nothing of its own.
    #[strum(props(rows = "closure_cache"))]
    ClosureIdentity,
    /// A coroutine cannot yield from here, or its library answers differently
    ///
    /// In 5.1 no yield crosses `pcall`, a metamethod or an iterator.
    #[strum(props(rows = "yield_crosses_calls pairs_metamethod_yields"))]
    Coroutine,
    /// The collector has other options, or finalises and clears other objects
    ///
    /// Its tuning has no equivalent from one version to the next.
    #[strum(props(rows = "finalizer_error"))]
    Collector,
    /// The program passes a limit of the new version
    ///
    /// The depth of calls, a chain of `__index` or `__call` values, or the number of results.
    #[strum(props(rows = "call_depth_limit nested_call_limit index_chain_limit call_chain_limit"))]
    RuntimeLimit,

    /// `gmatch` and `gsub` accept an empty match right after another on one version only
    ///
    /// `("a,b"):gmatch("[^,]*")` gives four results up to 5.2, and two after. The fix calls a helper that matches as
    /// before; a pattern that cannot match nothing is better.
    EmptyMatch,
    /// A pattern or replacement is read differently
    ///
    /// NUL bytes, `%g`, a stray `%` in a replacement, or a start past the end.
    Pattern,
    /// A conversion of `string.format` is refused, or gives other text
    ///
    /// The fix drops flags that had no effect, and converts values for `%s` and `%q`.
    #[strum(props(
        rows = "format_check format_hex_floats format_pointers format_any_as_string format_keeps_nul \
                          format_nul_character quoting quotes_control_characters format_positions format_capital_f \
                          format_defaults_to_zero format_refuses_wide_integers null_pointer_text format_pads_nul"
    ))]
    Format,
    /// An argument is used by one version and ignored or refused by the other
    ///
    /// The fix drops an argument that was ignored, or calls a helper that takes it.
    #[strum(props(rows = "loader_data"))]
    Argument,
    /// A function returns other values, or more of them
    ///
    /// The fix puts the call in parentheses, or calls a helper that returns what it used to.
    Results,
    /// A position outside a list is an error on one version only
    ///
    /// The fix calls a helper that does not check.
    ListPosition,
    /// The `debug` library shows other names, frames or fields
    ///
    /// What it shows follows each version's compiler and stack, so compare the output on both.
    #[strum(props(rows = "methods_in_metatable files_are_named"))]
    Introspection,
    /// An error has other wording, another line, or another value
    ///
    /// It matters to code that shows or matches the message. The finding is certain if the message is in the
    /// program's output, or the old wording is in its source.
    #[strum(props(
        rows = "error_report dump_expects_lua_function unprintable_option exponent_checked_first concat_message_narrows \
                          assert_needs_argument semantic_error_at_last_token goto_line_is_label \
                          operator_lines call_line_is_start native_tail_call_hides_caller reports_missing_message"
    ))]
    ErrorMessage,
    /// A library function gives another result for these very arguments
    ///
    /// Both versions' functions were run on them, and no other rule explains the difference.
    #[strum(props(rows = "log2 deg_divides log_nan_is_positive narrow_integer_arguments max_string_size \
                          pack_checks_size unpack_start_is_clamped unpack_needs_nul utf8_lax_mode \
                          difftime_defaults_to_epoch date_format_ends_at_nul unrepresentable_time_is_error \
                          log_scales_log2 based_numeral_keeps_sign signed_bit_results"))]
    LibraryResult,

    /// A rockspec rules out the new version
    ///
    /// The fix widens its dependency on `lua`, once no finding of syntax or of a removed name is left. The rockspecs of
    /// past releases are left alone.
    Rockspec,
    /// A `#!` line names another version's interpreter
    ///
    /// The script goes on running there. Name the new interpreter, or plain `lua`. Only `--drop-old` fixes it.
    InterpreterLine,
    /// C code uses a part of the API that the new version lacks or has changed
    ///
    /// Code under a test of `LUA_VERSION_NUM` that the new version fails is no finding, nor is a name that the project
    /// defines itself. A C module has to be built again in any case.
    #[strum(props(rows = "added_functions"))]
    CApi,
    /// An add-on uses a global or a function that this version of World of Warcraft lacks
    ///
    /// `moonphase wow check` finds these. A name that the file tests for is only a possible finding.
    GameName,
    /// An add-on registers an event that this version of the game lacks
    ///
    /// `moonphase wow check` finds these. The game raises an error for such an event.
    GameEvent,
    /// An add-on uses a name that the game has deprecated
    ///
    /// `moonphase wow check` finds these. The file of the game's code that defines the name shows what to use.
    GameDeprecation,
}

impl Rule {
    /// One line, without a full stop.
    pub fn summary(self) -> &'static str {
        self.documentation().lines().next().unwrap_or_default()
    }

    /// What else there is to know, and what to do.
    pub fn advice(self) -> &'static str {
        self.documentation().split_once("\n\n").unwrap_or_default().1.trim_end()
    }

    /// Whether it is about a name or a file being there, rather than about what code does.
    pub(crate) fn is_about_names(self) -> bool {
        matches!(self, Self::RemovedName | Self::ModuleGlobal | Self::VarargTable | Self::InterpreterLine)
    }

    fn documentation(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// The names of the rows of `semantics` that it hangs on.
    pub fn rows(self) -> Vec<&'static str> {
        let mut rows: Vec<_> = self.get_str("rows").unwrap_or_default().split_whitespace().collect();
        rows.extend(crate::library::Quirk::all().filter(|quirk| quirk.rule == self).map(|quirk| quirk.row));
        if self == Self::ErrorMessage {
            rows.extend(crate::wording::rows());
        }
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
