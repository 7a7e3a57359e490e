//! Rules of arithmetic, and of numbers as text.

rules! {
    /// Rules of arithmetic, and of numbers as text.
    NumberRules {
        /// Numbers have an integer subtype.
        integers: bool = [false, false, true, true, true];
        /// `a % b` is `a - floor(a/b)*b`, rather than a corrected `fmod`.
        floored_modulo: bool = [true, true, false, false, false];
        /// `a % b` keeps the sign of `a` when the remainder times `b` is too small for a float.
        modulo_sign_underflows: bool = [false, false, true, false, false];
        /// `x ^ 2` is `x * x`, which `pow` can miss by the last bit.
        square_by_multiplying: bool = [false, false, false, true, true];
        /// The strings `inf`, `infinity` and `nan` read as numbers.
        reads_inf_and_nan: bool = [true, false, false, false, false];
        /// A string is read as a number only up to its first NUL.
        numeral_ends_at_nul: bool = [true, false, false, false, false];
        /// A string may use `.` even when the locale has another decimal point.
        dot_in_any_locale: bool = [false, false, true, true, true];
        /// A float is written with 15 digits, or 17 if those do not read back, rather than with 14.
        floats_round_trip: bool = [false, false, false, false, true];
    }
}
