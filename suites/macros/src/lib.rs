//! The `#[test]` of targets that run on `suites::harness`.
#![forbid(unsafe_code)]

use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, ItemFn, parse_macro_input};

/// Registers a function as a test. Of the standard harness's other attributes only `#[ignore]` applies.
#[proc_macro_attribute]
pub fn test(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    if let Some(attribute) = function.attrs.iter().find(|attribute| attribute.path().is_ident("should_panic"))
    {
        return Error::new_spanned(attribute, "this harness has no `should_panic`")
            .into_compile_error()
            .into();
    }
    let is_ignored =
        function.attrs.extract_if(.., |attribute| attribute.path().is_ident("ignore")).count() > 0;
    let name = &function.sig.ident;
    quote! {
        #function
        ::suites::harness::register! {
            ::suites::harness::Test {
                path: concat!(module_path!(), "::", stringify!(#name)),
                is_ignored: #is_ignored,
                run: #name,
            }
        }
    }
    .into()
}
