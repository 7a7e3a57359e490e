//! The two derives.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Field, parse_quote};

use crate::attributes::Settings;

pub fn from_lua(mut input: DeriveInput) -> TokenStream {
    input.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::clone::Clone + 'static));
    let name = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #parameters ::moonphase::FromLua for #name #arguments #bounds {
            fn from_lua(value: ::moonphase::Value, _: &::moonphase::Lua) -> ::moonphase::Result<Self> {
                ::moonphase::support::copy_of_userdata(value)
            }
        }
    }
}

pub fn user_data(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let fields = match &mut input.data {
        Data::Struct(data) => data.fields.iter_mut().map(declare_field).collect::<syn::Result<_>>()?,
        Data::Enum(_) | Data::Union(_) => Vec::new(),
    };
    let name = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters ::moonphase::UserData for #name #arguments #bounds {
            fn register(registry: &mut ::moonphase::UserDataRegistry<Self>) {
                // `userdata_impl` writes an inherent function, which comes before this trait's.
                #[allow(unused_imports)]
                use ::moonphase::support::WithoutMethods as _;
                #(#fields)*
                Self::__moonphase_declare_methods(registry);
            }
        }
    })
}

fn declare_field(field: &mut Field) -> syn::Result<TokenStream> {
    let settings = Settings::take(&mut field.attrs, &["get", "set", "skip"])?;
    let Some(own) = field.ident.as_ref().filter(|_| !settings.has("skip")) else {
        return Ok(TokenStream::new());
    };
    let name = settings.name(own);
    let getter = (settings.has("get") || !settings.has("set")).then(|| {
        quote! {
            ::moonphase::UserDataFields::add_field_method_get(registry, #name, |_, this| {
                ::core::result::Result::Ok(::core::clone::Clone::clone(&this.#own))
            });
        }
    });
    let setter = (settings.has("set") || !settings.has("get")).then(|| {
        quote! {
            ::moonphase::UserDataFields::add_field_method_set(registry, #name, |_, this, value| {
                this.#own = value;
                ::core::result::Result::Ok(())
            });
        }
    });
    Ok(quote!(#getter #setter))
}
