//! What is wrong with a source text, and its wording.
//!
//! The first fault stops the lexer, so the line and the nearest token are added once, at the end.

use semantics::Rules;
use semantics::rules::syntax::{SyntaxRules, Unprintable};

use super::lexer::Lexer;
use super::token::Token;
use crate::strings::until_nul;
use crate::{LoadError, source_name};

pub(super) type Parsed<T = ()> = Result<T, Box<Fault>>;

#[derive(Debug)]
pub(crate) enum Fault {
    /// An error near the current token.
    Syntax(String),
    /// An error in the token being read, of the given kind.
    Lexical(String, Token),
    /// An error that names no token.
    Bare(String),
    /// An error in the meaning of what has just been read.
    Semantic(String),
    /// The function defined at `function_line` has too many of `what`.
    Limit {
        what: &'static str,
        limit: u32,
        function_line: u32,
    },
    /// An error without a position.
    Runtime(String),
    Memory,
}

impl Fault {
    pub(super) fn into_error(self, lexer: &Lexer, chunk_name: &[u8], rules: &Rules) -> LoadError {
        let mut line = lexer.line;
        let (message, near) = match self {
            Self::Memory => return LoadError::Memory,
            Self::Runtime(message) => return LoadError::Runtime(message.into_bytes()),
            Self::Syntax(message) => (message, Some(lexer.token)),
            Self::Lexical(message, token) => (message, Some(token)),
            Self::Bare(message) => (message, None),
            Self::Semantic(message) => {
                if rules.syntax.semantic_error_at_last_token {
                    line = lexer.last_line;
                }
                (message, None)
            }
            Self::Limit { what, limit, function_line } => {
                let function = match function_line {
                    0 => "main function".to_owned(),
                    line => format!("function at line {line}"),
                };
                if rules.syntax.limit_error_names_token {
                    (format!("too many {what} (limit is {limit}) in {function}"), Some(lexer.token))
                } else {
                    (format!("{function} has more than {limit} {what}"), None)
                }
            }
        };
        let mut text = source_name::shorten(chunk_name, rules.syntax.syntax_error_source_size, rules);
        text.extend(format!(":{line}: {message}").bytes());
        if let Some(shown) = near.and_then(|token| show(token, lexer)) {
            text.extend([b" near ", &shown[..]].concat());
        }
        LoadError::Syntax(text)
    }
}

/// The latest token, of the given kind, as messages show it.
fn show(token: Token, lexer: &Lexer) -> Option<Vec<u8>> {
    let rules = &lexer.rules.syntax;
    Some(match token {
        Token::Name | Token::Numeral | Token::String => [b"'", until_nul(&lexer.input.kept), b"'"].concat(),
        Token::Stray => match (lexer.payload.byte, rules.unprintable) {
            (0, _) => return None,
            (byte @ b' '..=b'~', _) | (byte @ 0x80.., Unprintable::QuotedControlCode) => {
                vec![b'\'', byte, b'\'']
            }
            (byte, Unprintable::QuotedControlCode) => format!("'char({byte})'").into(),
            (byte, Unprintable::Code) => format!("char({byte})").into(),
            (byte, Unprintable::Escaped) => format!("'<\\{byte}>'").into(),
        },
        _ => describe(token, rules).into(),
    })
}

/// A kind of token as messages show it.
pub(super) fn describe(token: Token, rules: &SyntaxRules) -> String {
    match token {
        Token::Eof | Token::Name if !rules.quotes_token_classes => <&str>::from(token).to_owned(),
        _ => format!("'{}'", <&str>::from(token)),
    }
}
