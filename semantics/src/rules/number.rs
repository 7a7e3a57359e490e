//! Rules of arithmetic, and of numbers as text.

rules! {
    /// Rules of arithmetic, and of numbers as text.
    NumberRules {
        /// Numbers have an integer subtype.
        integers: bool = [false, false, true, true, true];
        /// The text of a whole float ends in `.0`.
        marks_whole_floats: bool = [false, false, true, true, true];
        /// Each integer stands in for the float of its value, and is read and written as that. No release has
        /// this rule: see `Rules::with_stand_in_integers`.
        integers_stand_in: bool = [false, false, false, false, false];
        /// `a % b` is `a - floor(a/b)*b`, rather than a corrected `fmod`.
        floored_modulo: bool = [true, true, false, false, false];
        /// `a % b` keeps the sign of `a` when the remainder times `b` is too small for a float.
        modulo_sign_underflows: bool = [false, false, true, false, false];
        /// `x ^ 2` is `x * x`, which `pow` can miss by the last bit.
        square_by_multiplying: bool = [false, false, false, true, true];
        /// The strings `inf`, `infinity` and `nan` read as numbers.
        reads_inf_and_nan: bool = [true, false, false, false, false];
        /// A numeral may be binary, as in `0b101`.
        binary_numerals: bool = [false; 5], luajit true;
        /// The text of a NaN shows its sign.
        nan_shows_sign: bool = [true; 5], luajit false;
        /// The functions of `bit` give signed results.
        signed_bit_results: bool = [false; 5], luajit true;
        /// A string is read as a number only up to its first NUL.
        numeral_ends_at_nul: bool = [true, false, false, false, false], luajit false;
        /// A string may use `.` even when the locale has another decimal point.
        dot_in_any_locale: bool = [false, false, true, true, true];
        /// A float is written with 15 digits, or 17 if those do not read back, rather than with 14.
        floats_round_trip: bool = [false, false, false, false, true];
    }
}

impl super::Rules {
    /// These rules, but where they have only floats, with integers in place of those that would be integers under
    /// rules that have both. Whoever runs such code must correct the arithmetic that differs.
    pub const fn with_stand_in_integers(mut self) -> Self {
        self.number.integers_stand_in |= !self.number.integers;
        self.number.integers = true;
        self
    }
}
