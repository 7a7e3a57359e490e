//! Rules of the `string`, `utf8`, `math` and `table` libraries.

/// How `string.format` checks a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatCheck {
    /// Any conversion takes any flags. The message for an unknown one shows its letter.
    Letter,
    /// As `Letter`, but flags may repeat within 16 bytes of modifiers, and the message shows nothing.
    Length,
    /// Each conversion takes only the flags that C defines for it. Messages show the whole of it.
    Whole,
}

/// How a message shows a byte that is not printable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unprintable {
    /// As it is, but NUL as nothing.
    DropNul,
    /// As it is.
    Raw,
    /// By its code, as `<\0>`.
    Code,
}

/// What the integer conversions of `string.format` do with a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatInteger {
    /// Cast it as C does, whatever its size.
    Cast,
    /// Truncate it, if it is in the range of the conversion.
    Truncate,
    /// Take it only if it is whole.
    Exact,
}

/// What `%q` accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// Strings, and numbers as strings.
    Strings,
    /// Any value, as the string that `tostring` gives.
    Texts,
    /// Also numbers, booleans and nil as literals; infinities and NaN come out as C writes them.
    Literals,
    /// The same, with infinities and NaN as expressions that read back.
    AllLiterals,
}

/// The generator behind `math.random`, and how its numbers are fitted to an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Random {
    /// C's `rand`, scaled between bounds that are cut to a C `int`.
    RandIntBounds,
    /// C's `rand`, scaled between bounds that may be any floats.
    RandFloatBounds,
    /// POSIX's `random`, scaled between integers.
    Posix,
    /// xoshiro256**, without bias.
    Xoshiro,
    /// A combined Tausworthe generator, scaled between any bounds.
    Tausworthe,
}

/// When `table.sort` notices that an order function is inconsistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortGuard {
    /// When a scan has left the range being sorted.
    PastTheEnd,
    /// When a scan has reached the end of that range.
    AtTheEnd,
    /// When a scan has reached the pivot, or crossed the other scan.
    AtThePivot,
}

use FormatCheck::{Length, Letter, Whole};
use FormatInteger::{Cast, Exact, Truncate};
use Quoting::{AllLiterals, Literals, Strings};
use Random::{Posix, RandFloatBounds, RandIntBounds, Xoshiro};
use SortGuard::{AtTheEnd, AtThePivot, PastTheEnd};
use Unprintable::{Code, DropNul, Raw};

const INT_MAX: u64 = i32::MAX as u64;
const LONG_MAX: u64 = i64::MAX as u64;
const UNBALANCED: &str = "unbalanced pattern";
const NO_ARGUMENTS: &str = "malformed pattern (missing arguments to '%b')";
const OUT_OF_RANGE: &str = "value out of range";

rules! {
    /// Rules of the `string`, `utf8`, `math` and `table` libraries.
    DataRules {
        /// `string.rep` takes a separator.
        rep_separator: bool = [false, true, true, true, true], luajit true;
        /// The longest result of `string.rep`, and the largest size in a format of `string.pack`.
        max_string_size: u64 = [LONG_MAX, LONG_MAX, INT_MAX, INT_MAX, LONG_MAX];
        /// What `string.char` says of a number that is not a byte.
        bad_byte_message: &'static str = ["invalid value", OUT_OF_RANGE, OUT_OF_RANGE, OUT_OF_RANGE, OUT_OF_RANGE];
        /// `string.dump` can strip debug information.
        dump_strips: bool = [false, false, true, true, true], luajit true;
        /// `string.dump` blames its argument for being anything but a Lua function.
        dump_expects_lua_function: bool = [false, false, false, false, true];
        /// Arithmetic on strings is the work of metamethods in the strings' metatable.
        string_arithmetic_metamethods: bool = [false, false, false, true, true];
        /// `string.gfind` exists only to say that it was renamed.
        gfind_is_an_error: bool = [false, false, false, false, false], strict true;
        /// How messages show an unknown option of `string.format` or `string.pack`.
        unprintable_option: Unprintable = [DropNul, Raw, Code, Raw, Raw];

        /// A pattern ends at its first NUL.
        pattern_ends_at_nul: bool = [true, false, false, false, false];
        /// Patterns have the class `%g`.
        graph_class: bool = [false, true, true, true, true], luajit true;
        /// How many captures and open repetitions make a pattern "too complex".
        pattern_depth: Option<usize> = [None, Some(200), Some(200), Some(200), Some(200)], luajit Some(200);
        /// The message for a `%b` without its two bytes.
        short_balance_message: &'static str = [UNBALANCED, NO_ARGUMENTS, NO_ARGUMENTS, NO_ARGUMENTS, NO_ARGUMENTS];
        /// The message for a bad `%1` in a pattern gives its number.
        names_bad_back_reference: bool = [false, true, true, true, true];
        /// The message for a bad `%1` in a replacement gives its number.
        names_bad_replacement_capture: bool = [false, false, true, true, true];
        /// A search that starts past the end of the subject starts at its end, rather than failing.
        search_start_is_clamped: bool = [true, false, false, false, false], luajit_52 false;
        /// `gmatch` and `gsub` accept an empty match where the last match ended.
        empty_match_after_match: bool = [true, true, false, false, false];
        /// `string.gmatch` takes a position to start at.
        gmatch_start: bool = [false, false, false, true, true];
        /// In a replacement, `%` may escape any byte.
        replacement_escapes_anything: bool = [true, false, false, false, false];
        /// `gsub` reads its limit as unsigned, so a negative one is no limit.
        gsub_limit_is_unsigned: bool = [false, true, false, false, false];
        /// The message for a replacement of the wrong type names that type.
        gsub_names_bad_type: bool = [false, false, false, true, true];

        /// How `string.format` checks a conversion.
        format_check: FormatCheck = [Letter, Letter, Letter, Whole, Whole], wow Length;
        /// `%2$s` takes the second value, and a later plain conversion the third.
        format_positions: bool = [false; 5], wow true;
        /// `%d` writes 0 for a value that is missing or is no number.
        format_defaults_to_zero: bool = [false; 5], wow true;
        /// `%d` refuses a number beyond 32 bits.
        format_refuses_wide_integers: bool = [false; 5], wow true;
        /// `%F` is `%f`.
        format_capital_f: bool = [false; 5], wow true, luajit true;
        /// What `%d` and `%x` do with a float.
        format_integer: FormatInteger = [Cast, Truncate, Exact, Exact, Exact];
        /// `string.format` has `%a` and `%A`.
        format_hex_floats: bool = [false, true, true, true, true], luajit true;
        /// `string.format` has `%p`.
        format_pointers: bool = [false, false, false, true, true], luajit true;
        /// What `%p` writes for a value with no address.
        null_pointer_text: &'static str = ["(null)"; 5], luajit "NULL";
        /// A width or precision of three digits is reported as an invalid option.
        long_width_is_bad_option: bool = [false; 5], luajit true;
        /// `%s` converts any value as `tostring` does.
        format_any_as_string: bool = [false, true, true, true, true], luajit true;
        /// `%s` keeps NULs, or refuses them if it has modifiers, rather than cutting most strings at the first.
        format_keeps_nul: bool = [false, false, true, true, true], luajit true;
        /// It keeps them with modifiers too.
        format_pads_nul: bool = [false; 5], luajit true;
        /// `%c` writes a NUL.
        format_nul_character: bool = [false, true, true, true, true], luajit true;
        /// What `%q` accepts.
        quoting: Quoting = [Strings, Strings, Literals, AllLiterals, AllLiterals], luajit Quoting::Texts;
        /// `%q` escapes every control character by its code, rather than only `\r` and NUL.
        quotes_control_characters: bool = [false, true, true, true, true], luajit true;

        /// `string.pack` refuses a result that would pass the largest size.
        pack_checks_size: bool = [false, false, false, false, true];
        /// `string.unpack` starts at the first byte when told to start before it.
        unpack_start_is_clamped: bool = [false, false, false, true, true];
        /// `string.unpack` refuses a `z` string that has no NUL.
        unpack_needs_nul: bool = [false, false, false, true, true];

        /// `utf8` refuses surrogates unless told to be lax, when it also takes codes of up to 31 bits.
        utf8_lax_mode: bool = [false, false, false, true, true];
        /// `utf8` calls every bad position "out of bounds".
        utf8_says_bounds: bool = [false, false, false, true, true];
        /// `utf8.codes` refuses a leading continuation byte at once, and its step ends at a negative position.
        utf8_codes_checks_start: bool = [false, false, false, true, true];
        /// `utf8.offset` also returns where the character ends.
        utf8_offset_gives_end: bool = [false, false, false, false, true];

        /// The generator behind `math.random`.
        random: Random = [RandIntBounds, RandFloatBounds, Posix, Xoshiro, Xoshiro], luajit Random::Tausworthe;
        /// `math.log` takes a base.
        log_base: bool = [false, true, true, true, true], luajit true;
        /// `math.log(x, 2)` is C's `log2`, rather than a quotient of logarithms.
        log2: bool = [false, false, true, true, true];
        /// A logarithm to any base is that to base 2, times the inverse of the base's.
        log_scales_log2: bool = [false; 5], luajit true;
        /// `math.log` of a negative number is `nan` rather than `-nan`, as the reference's C library has it.
        log_nan_is_positive: bool = [false, false, false, true, true];
        /// `math.deg` divides by a degree, rather than multiplying by its inverse.
        deg_divides: bool = [true, true, false, false, false], luajit false;
        /// `math.min` and `math.max` compare any values with `<`, rather than converting them to numbers.
        extremes_compare_values: bool = [false, false, true, true, true];
        /// `math.pow` and `math.ldexp` check their second argument first.
        exponent_checked_first: bool = [true, false, false, false, false];

        /// The `table` library honours `__index` and `__newindex`, and takes any value that has them.
        table_metamethods: bool = [false, false, true, true, true];
        /// The `table` library honours `__len`.
        table_library_len: bool = [false, true, true, true, true];
        /// `table.remove`, `table.getn` and `table.foreachi` honour `__len`, though the rest of the library does not.
        remove_and_getn_use_len: bool = [false; 5], luajit_52 true;
        /// `table.insert` and `table.remove` refuse a position outside the list.
        checks_list_position: bool = [false, true, true, true, true];
        /// The argument that `table.remove` blames for a bad position.
        remove_blames: usize = [1, 1, 1, 2, 2];
        /// The message of `table.concat` cuts an index to a C `int`.
        concat_message_narrows: bool = [true, true, true, false, false];
        /// When `table.sort` notices that an order function is inconsistent.
        sort_guard: SortGuard = [PastTheEnd, AtTheEnd, AtThePivot, AtThePivot, AtThePivot], luajit AtTheEnd;
        /// `table.sort` turns to random pivots after a lopsided partition.
        sort_randomises: bool = [false, false, true, true, true];
        /// `table.sort` checks its order function even when there is nothing to sort.
        sort_always_checks_order: bool = [true, true, false, false, false];
    }
}
