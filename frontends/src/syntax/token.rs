//! The kinds of token.

/// A kind of token. The lexer holds the value of a name, numeral or string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Token {
    And,
    Break,
    Do,
    Else,
    ElseIf,
    End,
    False,
    For,
    Function,
    Global,
    Goto,
    If,
    In,
    Local,
    Nil,
    Not,
    Or,
    Repeat,
    Return,
    Then,
    True,
    Until,
    While,
    #[strum(serialize = "//")]
    FloorDivide,
    #[strum(serialize = "..")]
    Concat,
    #[strum(serialize = "...")]
    Dots,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = ">=")]
    GreaterEqual,
    #[strum(serialize = "<=")]
    LessEqual,
    #[strum(serialize = "~=")]
    NotEqual,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "::")]
    DoubleColon,
    #[strum(serialize = "<eof>")]
    Eof,
    #[strum(serialize = "<name>")]
    Name,
    Numeral,
    String,
    /// Any single byte that starts no other token.
    Symbol(u8),
}

impl Token {
    /// The keyword that `word` is in the newest version, or else `Name`.
    #[inline]
    pub fn of_word(word: &[u8]) -> Self {
        match word {
            b"and" => Self::And,
            b"break" => Self::Break,
            b"do" => Self::Do,
            b"else" => Self::Else,
            b"elseif" => Self::ElseIf,
            b"end" => Self::End,
            b"false" => Self::False,
            b"for" => Self::For,
            b"function" => Self::Function,
            b"global" => Self::Global,
            b"goto" => Self::Goto,
            b"if" => Self::If,
            b"in" => Self::In,
            b"local" => Self::Local,
            b"nil" => Self::Nil,
            b"not" => Self::Not,
            b"or" => Self::Or,
            b"repeat" => Self::Repeat,
            b"return" => Self::Return,
            b"then" => Self::Then,
            b"true" => Self::True,
            b"until" => Self::Until,
            b"while" => Self::While,
            _ => Self::Name,
        }
    }
}
