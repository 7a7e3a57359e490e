//! Rules of source text and the code compiled from it.

rules! {
    /// Rules of source text and the code compiled from it.
    SyntaxRules {
        /// `goto` and labels exist.
        goto: bool = [false, true, true, true, true];
    }
}
