//! Rules of the `string`, `utf8`, `math` and `table` libraries.

rules! {
    /// Rules of the `string`, `utf8`, `math` and `table` libraries.
    DataRules {
        /// `string.rep` takes a separator.
        rep_separator: bool = [false, true, true, true, true];
    }
}
