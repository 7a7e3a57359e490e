//! Rules of arithmetic, and of numbers as text.

rules! {
    /// Rules of arithmetic, and of numbers as text.
    NumberRules {
        /// Numbers have an integer subtype.
        integers: bool = [false, false, true, true, true];
    }
}
