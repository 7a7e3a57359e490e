//! The derives and macros that the crate `moonphase` exports, which also has their documentation.
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the examples need the crate that exports them")]

mod attributes;
mod chunk;
mod derive;
mod methods;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(FromLua)]
pub fn from_lua(input: TokenStream) -> TokenStream {
    derive::from_lua(parse_macro_input!(input)).into()
}

#[proc_macro_derive(UserData, attributes(lua))]
pub fn user_data(input: TokenStream) -> TokenStream {
    finish(derive::user_data(parse_macro_input!(input)))
}

#[proc_macro_attribute]
pub fn userdata_impl(arguments: TokenStream, input: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    finish(methods::expand(parse_macro_input!(input)))
}

#[proc_macro]
pub fn chunk(input: TokenStream) -> TokenStream {
    finish(chunk::expand(input))
}
