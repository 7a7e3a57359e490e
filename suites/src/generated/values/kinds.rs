//! What is known of a value while its program is written.

use bitflags::bitflags;

bitflags! {
    /// The kinds that a value has while its function gets the arguments that it was written for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Kinds: u16 {
        const NIL = 1;
        const FALSE = 1 << 1;
        const TRUE = 1 << 2;
        const INTEGER = 1 << 3;
        const FLOAT = 1 << 4;
        const STRING = 1 << 5;
        /// A list of numbers.
        const VECTOR = 1 << 6;
        /// A list of anything.
        const LIST = 1 << 7;
        /// A table with fields, which it may inherit.
        const RECORD = 1 << 8;
        /// A table with a metamethod for each operator.
        const OBJECT = 1 << 9;
        const FUNCTION = 1 << 10;
        const THREAD = 1 << 11;
        const USERDATA = 1 << 12;
    }
}

impl Kinds {
    pub const ANY: Self = Self::all();
    pub const BOOLEAN: Self = Self::FALSE.union(Self::TRUE);
    pub const FALSY: Self = Self::NIL.union(Self::FALSE);
    pub const NUMBER: Self = Self::INTEGER.union(Self::FLOAT);
    pub const TABLE: Self = Self::VECTOR.union(Self::LIST).union(Self::RECORD).union(Self::OBJECT);

    /// The results of `type`.
    pub const TYPES: [(&str, Self); 8] = [
        ("nil", Self::NIL),
        ("boolean", Self::BOOLEAN),
        ("number", Self::NUMBER),
        ("string", Self::STRING),
        ("table", Self::TABLE),
        ("function", Self::FUNCTION),
        ("thread", Self::THREAD),
        ("userdata", Self::USERDATA),
    ];

    pub fn is_within(self, others: Self) -> bool {
        others.contains(self)
    }
}

/// An expression that can stand as an operand.
#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub kinds: Kinds,
}

impl Value {
    pub fn new(text: impl Into<String>, kinds: Kinds) -> Self {
        Self { text: text.into(), kinds }
    }

    /// The expression in a form that can be indexed or called.
    pub fn prefix(&self) -> String {
        let is_name = self.text.starts_with(char::is_alphabetic)
            && self.text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !["nil", "true", "false"].contains(&&*self.text);
        if is_name { self.text.clone() } else { format!("({})", self.text) }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}
