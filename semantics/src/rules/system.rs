//! Rules of the `io` and `os` libraries.

/// Which modes `io.open` passes on to the C library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenModes {
    /// All of them.
    Unchecked,
    /// `[rwa]+?b?`.
    OneBinaryFlag,
    /// `[rwa]+?b*`.
    AnyBinaryFlags,
}

/// What the method `close` makes of a call without a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BareClose {
    /// It complains of a nil argument.
    NilFile,
    /// It closes the default output.
    DefaultOutput,
    /// It complains of a missing argument.
    NoFile,
}

/// What `io.lines` and `file:lines` do with formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineFormats {
    /// They ignore them.
    Ignored,
    /// They take 17, and call more "too many options".
    Few,
    /// They take 250, and call more "too many arguments".
    Many,
}

/// What `read` does with a negative count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NegativeRead {
    /// It reads the rest of the file, as it does for any count that is too large.
    ReadsAll,
    /// It raises "memory allocation error: block too big".
    BlockTooBig,
    /// It raises "not enough memory for buffer allocation", as it does for any count that is too large.
    NoBuffer,
    /// It raises a memory error.
    NoMemory,
    /// It raises "resulting string too large".
    StringTooLarge,
}

/// Which values `os.time` takes in the fields of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateFields {
    /// Any number, cut to a C `int`; anything else counts as absent.
    Truncated,
    /// Integers within half the range of a C `int`.
    HalfRange,
    /// Integers that the C library's field can hold.
    FullRange,
}

use BareClose::{DefaultOutput, NilFile, NoFile};
use DateFields::{FullRange, HalfRange, Truncated};
use LineFormats::{Few, Ignored, Many};
use NegativeRead::{BlockTooBig, NoBuffer, NoMemory, ReadsAll, StringTooLarge};
use OpenModes::{AnyBinaryFlags, OneBinaryFlag, Unchecked};

rules! {
    /// Rules of the `io` and `os` libraries.
    SystemRules {
        /// Which modes `io.open` accepts.
        open_modes: OpenModes = [Unchecked, OneBinaryFlag, AnyBinaryFlags, AnyBinaryFlags, AnyBinaryFlags];
        /// `io.popen` accepts only the modes `r` and `w`.
        popen_checks_mode: bool = [false, false, true, true, true];
        /// A file that `io.lines`, `io.input` or `io.output` cannot open is a bad argument.
        failed_open_blames_argument: bool = [true, false, false, false, false];
        /// What messages call the files that `io.read` and `io.write` use.
        default_file_adjective: &'static str = ["standard", "standard", "standard", "default", "default"];
        /// The message for one that is closed says whether it is the input or the output.
        names_closed_default_file: bool = [true; 5], luajit false;
        /// What the method `close` makes of a call without a file.
        bare_close: BareClose = [NilFile, DefaultOutput, NoFile, NoFile, NoFile];
        /// The metatable of files has a `__name`.
        files_are_named: bool = [false, false, true, true, true];
        /// The methods of files are in their metatable, rather than in a table of their own.
        methods_in_metatable: bool = [true, true, true, false, false];
        /// How many user values a file has.
        file_user_values: usize = [1, 1, 1, 0, 0];
        /// Files have a `__close`, and `io.lines` returns its file for a `for` loop to close.
        files_are_closable: bool = [false, false, false, true, true];
        /// What `io.lines` and `file:lines` do with formats.
        line_formats: LineFormats = [Ignored, Few, Many, Many, Many], luajit Many;
        /// `io.lines(nil)` reads the default input.
        lines_accepts_nil: bool = [false, true, true, true, true], luajit true;
        /// A format of `read` must start with `*`.
        formats_need_star: bool = [true, true, false, false, false], luajit false;
        /// `read` has the format `L`.
        reads_line_with_newline: bool = [false, true, true, true, true], luajit true;
        /// Reading a line drops whatever follows a NUL, the newline included, as `fgets` and `strlen` do.
        lines_lose_text_after_nul: bool = [true, true, false, false, false];
        /// `read` scans numbers as `fscanf` does, rather than as numerals.
        reads_numbers_with_scanf: bool = [true, true, false, false, false];
        /// What `read` does with a negative count.
        negative_read: NegativeRead = [ReadsAll, BlockTooBig, NoBuffer, NoMemory, StringTooLarge];
        /// `file:write` returns the file rather than `true`.
        write_returns_file: bool = [false, true, true, true, true], luajit_52 true;
        /// `write` gives a whole float its `.0`, as `tostring` does.
        write_marks_floats: bool = [false, false, false, false, true];
        /// A failed `write` stops at once, and also returns how many bytes went.
        failed_write_counts_bytes: bool = [false, false, false, false, true];
        /// `file:seek` refuses an offset that is not whole as "not an integer in proper range".
        seek_checks_float_offset: bool = [false, true, false, false, false];
        /// `os.execute`, and closing a pipe, say how the command ended.
        describes_exit: bool = [false, true, true, true, true], luajit_52 true;
        /// The error of `os.rename` names the file.
        rename_error_names_file: bool = [true, false, false, false, false];
        /// `os.exit` takes a boolean for its code, and can close the state.
        exit_can_close: bool = [false, true, true, true, true], luajit true;
        /// The second argument of `os.difftime` is optional.
        difftime_defaults_to_epoch: bool = [true, true, false, false, false];
        /// `os.date` accepts only the conversions of C99.
        date_checks_conversions: bool = [false, true, true, true, true];
        /// The format of `os.date` ends at its first NUL.
        date_format_ends_at_nul: bool = [true, true, false, false, false];
        /// A time or date out of range is an error rather than nil.
        unrepresentable_time_is_error: bool = [false, false, true, true, true];
        /// What that error calls the result of `os.date`.
        date_result_noun: &'static str = ["time", "time", "time", "date", "date"];
        /// Which values `os.time` takes in the fields of a date.
        date_fields: DateFields = [Truncated, Truncated, HalfRange, FullRange, FullRange];
        /// The fields of a date are read and written from the year down, rather than from the second up.
        date_fields_from_year: bool = [false, false, false, true, true];
        /// `os.time` writes the normalised fields back to its table.
        time_normalizes_table: bool = [false, false, true, true, true];
    }
}
