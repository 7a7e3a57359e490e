//! The kinds of token.

/// A kind of token. The lexer holds its value, if it has one.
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
    #[strum(serialize = "+")]
    Plus,
    #[strum(serialize = "-")]
    Minus,
    #[strum(serialize = "*")]
    Star,
    #[strum(serialize = "/")]
    Slash,
    #[strum(serialize = "%")]
    Percent,
    #[strum(serialize = "^")]
    Caret,
    #[strum(serialize = "#")]
    Hash,
    #[strum(serialize = "&")]
    Ampersand,
    #[strum(serialize = "|")]
    Pipe,
    #[strum(serialize = "~")]
    Tilde,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = "=")]
    Assign,
    #[strum(serialize = "(")]
    LeftParen,
    #[strum(serialize = ")")]
    RightParen,
    #[strum(serialize = "{")]
    LeftBrace,
    #[strum(serialize = "}")]
    RightBrace,
    #[strum(serialize = "[")]
    LeftBracket,
    #[strum(serialize = "]")]
    RightBracket,
    #[strum(serialize = ";")]
    Semicolon,
    #[strum(serialize = ":")]
    Colon,
    #[strum(serialize = ",")]
    Comma,
    #[strum(serialize = ".")]
    Dot,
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
    /// A byte that means nothing.
    Stray,
}

impl Token {
    /// The token that `byte` is on its own.
    pub const fn of_byte(byte: u8) -> Self {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Self::Name,
            b'0'..=b'9' => Self::Numeral,
            b'+' => Self::Plus,
            b'-' => Self::Minus,
            b'*' => Self::Star,
            b'/' => Self::Slash,
            b'%' => Self::Percent,
            b'^' => Self::Caret,
            b'#' => Self::Hash,
            b'&' => Self::Ampersand,
            b'|' => Self::Pipe,
            b'~' => Self::Tilde,
            b'<' => Self::Less,
            b'>' => Self::Greater,
            b'=' => Self::Assign,
            b'(' => Self::LeftParen,
            b')' => Self::RightParen,
            b'{' => Self::LeftBrace,
            b'}' => Self::RightBrace,
            b']' => Self::RightBracket,
            b';' => Self::Semicolon,
            b':' => Self::Colon,
            b',' => Self::Comma,
            _ => Self::Stray,
        }
    }

    /// Whether it is a bracket or separator that is never the start of a longer token.
    #[inline]
    pub fn is_delimiter(self) -> bool {
        use Token::*;
        matches!(self, LeftParen | RightParen | LeftBrace | RightBrace | RightBracket | Semicolon | Comma)
    }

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
