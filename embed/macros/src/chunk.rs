//! `chunk!`: Rust's tokens as Lua source, laid out as they were written.

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};
use proc_macro2::Ident;
use quote::quote;

struct Source {
    text: String,
    /// The line and the column where the last token has ended.
    end: (usize, usize),
    captures: Vec<Ident>,
}

pub fn expand(input: TokenStream) -> syn::Result<proc_macro2::TokenStream> {
    let start = Span::call_site();
    let mut source =
        Source { text: String::new(), end: (start.line(), start.column()), captures: Vec::new() };
    source.add_all(input)?;
    let Source { text, captures, .. } = source;
    let names = captures.iter().map(Ident::to_string);
    let lua = Ident::new("lua", proc_macro2::Span::mixed_site());
    Ok(quote! {
        ::moonphase::support::Capturing::new(#text, move |#lua: &::moonphase::Lua| {
            ::core::result::Result::Ok(::std::vec![#((#names, #lua.pack(#captures)?)),*])
        })
    })
}

impl Source {
    /// Tokens that touch stay together, as `~=` must, and each stays on its line.
    fn add(&mut self, text: &str, span: Span) {
        if span.line() > self.end.0 {
            self.text.push_str(&"\n".repeat(span.line() - self.end.0));
        } else if (span.line(), span.column()) != self.end {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.end = (span.end().line(), span.end().column());
    }

    fn add_all(&mut self, tokens: TokenStream) -> syn::Result<()> {
        let mut tokens = tokens.into_iter();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Punct(dollar) if dollar == '$' => {
                    let Some(TokenTree::Ident(name)) = tokens.next() else {
                        return Err(syn::Error::new(
                            dollar.span().into(),
                            "the name of a variable must follow `$`",
                        ));
                    };
                    self.add("", dollar.span());
                    self.add(&name.to_string(), name.span());
                    let capture: Ident = syn::parse(TokenTree::Ident(name).into())?;
                    if !self.captures.contains(&capture) {
                        self.captures.push(capture);
                    }
                }
                TokenTree::Group(group) => {
                    let [open, close] = match group.delimiter() {
                        Delimiter::Parenthesis => ["(", ")"],
                        Delimiter::Brace => ["{", "}"],
                        Delimiter::Bracket => ["[", "]"],
                        Delimiter::None => ["", ""],
                    };
                    self.add(open, group.span_open());
                    self.add_all(group.stream())?;
                    self.add(close, group.span_close());
                }
                other => self.add(&other.to_string(), other.span()),
            }
        }
        Ok(())
    }
}
