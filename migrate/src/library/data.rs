//! The quirks of the `string`, `utf8`, `math` and `table` libraries, and of `tonumber`.

use semantics::rules::data::Random;
use semantics::rules::library::BasedNumeral;

use super::pattern::{escaped, gmatch_meets_empty_match, gsub_meets_empty_match, is_stray};
use super::{Call, Verdict, perhaps, quirks, surely};
use crate::finding::Remedy;
use crate::known::{Events, Known};

/// The text of argument `index` has a NUL, where that is a pattern and not a plain search.
fn has_nul(call: &Call, index: usize) -> bool {
    call.text_is(index, |text| text.contains(&0))
}

fn is_pattern(call: &Call) -> bool {
    call.argument(3) != Known::Bool(true)
}

/// The position in argument 1 is not from 1 to `beyond` past the end of the list.
fn is_outside(call: &Call, beyond: i64) -> Verdict {
    let position = call.argument(1).whole()?;
    match call.argument(0).shape().len.map(i64::from) {
        Some(len) => surely(position != len && !(1..=len + beyond).contains(&position)),
        None => surely(position < 0),
    }
}

fn reaches_inherited_items(call: &Call, end: usize) -> Verdict {
    let list = call.argument(0);
    let passes_end =
        call.argument(end).whole().zip(list.shape().len).is_some_and(|(end, len)| end > len.into());
    surely(list.has(Events::ITEMS) && (list.has(Events::LEN) || passes_end))
}

/// A time, as of `os.time`, is larger.
fn is_fixed_seed(call: &Call) -> Verdict {
    surely(call.argument(0).whole()?.unsigned_abs() < 1_000_000_000)
}

fn unpacks_many(call: &Call) -> Verdict {
    let last = call.argument(2).whole().or(call.argument(0).shape().len.map(i64::from))?;
    surely(last.saturating_sub(call.argument(1).whole().unwrap_or(1)) >= 7997)
}

fn has_len(call: &Call) -> Verdict {
    surely(call.argument(0).has(Events::LEN))
}

quirks! {
    Argument "string.rep" [data.rep_separator]: |call| call.given(2),
        "puts the third argument between the copies" => Remedy::call("rep"),
        "ignores a third argument" => Remedy::Arguments(2);
    Argument "string.gmatch" [data.gmatch_start]: |call| call.given(2),
        "starts at the position in the third argument", "ignores a third argument" => Remedy::Arguments(2);
    Argument "string.dump" [data.dump_strips]: |call| call.given(1),
        "strips debug information", "ignores a second argument" => Remedy::Arguments(1);
    Argument "string.gsub" [data.gsub_limit_is_unsigned]: |call| surely(call.argument(3).whole()? < 0),
        "takes a negative limit as none" => Remedy::Arguments(3), "replaces nothing";
    EmptyMatch "string.gmatch string.gfind" [data.empty_match_after_match]: gmatch_meets_empty_match,
        "also gives an empty match right after each match" => Remedy::call("gmatch"),
        "skips an empty match right after a match" => Remedy::call("gmatch");
    EmptyMatch "string.gsub" [data.empty_match_after_match]: gsub_meets_empty_match,
        "also replaces an empty match right after each match" => Remedy::call("gsub"),
        "skips an empty match right after a match" => Remedy::call("gsub");
    Pattern "string.gsub" [data.replacement_escapes_anything]:
        |call| surely(call.text_is(2, |text| escaped(text).any(|(_, byte)| is_stray(byte)))),
        "drops a `%` before any character in a replacement" => Remedy::wrap("replacement"),
        "raises \"invalid use of '%' in replacement string\"";
    Pattern "string.find string.match string.gmatch string.gsub" [data.pattern_ends_at_nul]:
        |call| surely(is_pattern(call) && has_nul(call, 1)),
        "ends the pattern at a NUL, which it writes as `%z`", "matches a NUL like any other byte" => Remedy::wrap("spelled_out");
    Pattern "string.find string.match string.gmatch string.gsub" [data.graph_class]:
        |call| surely(is_pattern(call) && call.text_is(1, |text| escaped(text)
            .any(|(_, byte)| byte | 32 == b'g'))),
        "takes `%g` as any visible character" => Remedy::wrap("spelled_out"), "takes `%g` as the letter";
    Pattern "string.find string.match" [data.search_start_is_clamped]:
        |call| perhaps(call.argument(2).whole()? > call.argument(0).text()?.len() as i64 + 1),
        "starts at the end of the string", "finds nothing from past the end";
    RuntimeLimit "string.find string.match string.gmatch string.gsub" [data.pattern_depth.is_some()]:
        |call| perhaps(call.text_is(1, |text| text.len() >= 400)),
        "refuses a pattern with 200 open repetitions", "takes a pattern of any length";
    Results "utf8.offset" [data.utf8_offset_gives_end]: |call| call.uses(2),
        "also returns where the character ends", "returns one value" => Remedy::FirstResult;
    Argument "utf8.codes" [data.utf8_codes_checks_start]:
        |call| surely(call.text_is(0, |text| matches!(text, [0x80..0xC0, ..]))),
        "refuses a leading continuation byte", "skips a leading continuation byte";

    NumberParsing "tonumber" [number.reads_inf_and_nan]:
        |call| perhaps(call.text_is(0, |text| text.iter().any(|byte| matches!(byte, b'n' | b'N' | 0)))),
        "reads `inf` and `nan`, and stops at a NUL" => Remedy::call("tonumber"),
        "reads only numerals" => Remedy::call("tonumber");
    NumberParsing "tonumber" [library.based_numeral == BasedNumeral::UnsignedLong]:
        |call| perhaps(call.given(1).is_some() && call.text_is(0, |text| text.len() > 12
            || text.iter().any(|byte| b"xX.-eE".contains(byte)))),
        "reads a numeral with a base as C does" => Remedy::call("tonumber"), "reads only a sign and digits";
    NumberParsing "tonumber" [library.based_numeral == BasedNumeral::Wrapping]:
        |call| call.given(1).filter(|_| call.argument(0).is_number()),
        "needs a string when it has a base", "reads the digits of a number" => Remedy::call("tonumber");
    NumberParsing "tonumber" [number.integers]: |call| perhaps(call.text_is(0, |text| text.len() > 13)),
        "reads an integer exactly, or wraps it", "rounds it to a float" => Remedy::call("tonumber");

    Argument "math.log" [data.log_base]: |call| call.given(1),
        "takes the second argument as the base" => Remedy::call("log"),
        "ignores a second argument" => Remedy::Arguments(1);
    Argument "math.atan" [number.integers]: |call| call.given(1),
        "takes the second argument as x" => Remedy::call("atan2"),
        "ignores a second argument" => Remedy::Arguments(1);
    Argument "math.max math.min" [data.extremes_compare_values]:
        |call| surely(call.arguments.iter().any(|argument| argument.is_string())),
        "compares strings as strings", "converts strings to numbers" => Remedy::wrap("number");
    IntegerArithmetic "math.type" [number.integers]:
        |call| surely(call.argument(0).is_float() && call.argument(0).is_whole()),
        "tells a whole float from an integer", "has one kind of number";
    IntegerArithmetic "math.fmod math.mod" [number.integers]:
        |call| surely(call.argument(0).is_integer() && call.argument(1).is_integer()
            && call.argument(1).whole()? == 0),
        "raises an error for integers with a divisor of zero", "gives nan";
    RandomSequence "math.randomseed" [data.random == Random::Xoshiro]: is_fixed_seed,
        "seeds xoshiro256**", "seeds the C library's generator";
    RandomSequence "math.randomseed" [data.random == Random::Tausworthe]: is_fixed_seed,
        "seeds LuaJIT's own generator", "seeds another generator";
    RandomSequence "math.randomseed" [data.random == Random::RandIntBounds]: is_fixed_seed,
        "starts with the C library's first number", "starts with another number";
    Argument "math.randomseed" [data.random == Random::Tausworthe]: |call| surely(call.arguments.is_empty()),
        "needs no seed", "needs one, or picks it otherwise";
    Argument "math.randomseed" [data.random == Random::Xoshiro]: |call| surely(call.arguments.is_empty()),
        "picks a seed", "needs a seed";
    Results "math.randomseed" [data.random == Random::Xoshiro]: |call| call.uses(1),
        "returns the seed", "returns nothing";
    Argument "math.random" [data.random == Random::Xoshiro]:
        |call| surely(call.arguments.len() == 1 && call.argument(0).whole()? == 0),
        "gives any integer", "raises \"interval is empty\"";
    Argument "math.random" [data.random == Random::Posix]:
        |call| surely(call.argument(1).whole()?.checked_sub(call.argument(0).whole()?).is_none()),
        "raises \"interval too large\"", "takes any interval";

    ListPosition "table.insert" [data.checks_list_position]:
        |call| is_outside(call, 1).or(surely(call.argument(1).whole()? == 0))
            .filter(|_| call.arguments.len() == 3),
        "raises \"position out of bounds\"", "stores the value at any position" => Remedy::call("insert");
    ListPosition "table.remove" [data.checks_list_position]: |call| is_outside(call, 1),
        "raises \"position out of bounds\"", "does nothing outside the list" => Remedy::call("remove");
    Results "table.remove" [data.checks_list_position]:
        |call| surely(call.arguments.len() == 1 && call.argument(0).shape().len? == 0).and(call.uses(2)),
        "returns the item at 0 of an empty list, or nil",
        "returns nothing for an empty list" => Remedy::call("remove");
    Metamethod "table.insert" [data.table_library_len]: has_len,
        "calls `__len`" => Remedy::call("insert"), "ignores `__len`" => Remedy::call("insert");
    Metamethod "table.remove" [data.table_library_len]: has_len,
        "calls `__len`" => Remedy::call("remove"), "ignores `__len`" => Remedy::call("remove");
    Metamethod "table.concat" [data.table_library_len]: has_len,
        "calls `__len`" => Remedy::call("concat"), "ignores `__len`" => Remedy::call("concat");
    Metamethod "table.unpack unpack" [data.table_library_len]: has_len,
        "calls `__len`" => Remedy::call("unpack_list"), "ignores `__len`" => Remedy::call("unpack_list");
    Metamethod "table.getn table.foreachi table.remove" [data.remove_and_getn_use_len]: has_len,
        "calls `__len`", "ignores `__len`";
    Metamethod "table.sort" [data.table_library_len]: has_len,
        "calls `__len`", "ignores `__len`";
    Metamethod "table.insert" [data.table_metamethods]:
        |call| surely(call.argument(0).has(Events::NEWINDEX)),
        "calls `__newindex`" => Remedy::call("insert"), "ignores `__newindex`" => Remedy::call("insert");
    Metamethod "table.remove" [data.table_metamethods]: |call| reaches_inherited_items(call, 2),
        "follows `__index`" => Remedy::call("remove"), "ignores `__index`" => Remedy::call("remove");
    Metamethod "table.concat" [data.table_metamethods]: |call| reaches_inherited_items(call, 3),
        "follows `__index`" => Remedy::call("concat"), "ignores `__index`" => Remedy::call("concat");
    Metamethod "table.unpack unpack" [data.table_metamethods]: |call| reaches_inherited_items(call, 2),
        "follows `__index`" => Remedy::call("unpack_list"),
        "ignores `__index`" => Remedy::call("unpack_list");
    Metamethod "table.sort" [data.table_metamethods]: |call| reaches_inherited_items(call, 2),
        "follows `__index`", "ignores `__index`";
    RuntimeLimit "table.unpack unpack" [runtime.native_slot_limit < 1_000_000]:
        unpacks_many,
        "raises \"too many results to unpack\" from about 8,000", "returns up to a million values";
    Argument "table.sort" [data.sort_always_checks_order]:
        |call| surely(call.argument(1).is_not(&["function", "nil"])),
        "refuses an order that is no function", "refuses it only if there is something to sort";
}
