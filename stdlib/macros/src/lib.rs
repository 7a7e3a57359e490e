//! The attribute that declares a function of Lua's standard libraries.
#![forbid(unsafe_code)]

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, ItemFn, LitStr, RangeLimits, Signature, Token};

/// Declares a library function: `fn len` gains a `const LEN: Declaration`, to be listed in its library.
///
/// ```text
/// #[lua_fn("math.cosh", versions = V51..=V52, compat = V53..=V54)]
/// fn cosh(x: f64) -> f64
/// ```
///
/// - `versions` always have the function, and `compat` have it unless they are strict. A standard function says
///   one or both. That of a host says neither, and is in every state that the host registers it in.
/// - `luajit = true` or `false` says whether LuaJIT has it, where that is not as in 5.1. `luajit_52` says so for its
///   5.2 mode alone.
/// - `intrinsic = StringLen` binds it to a fast path of the VM.
/// - `upvalue = f` gives it one upvalue, `f(lua, library_table)`.
/// - `retried` runs it again after a collection if it runs out of memory, when it must have had no effect.
/// - Each further `#[lua_fn]` on the function is another name for the same value. With no name at all, the
///   function is not registered: it is an iterator, say, or a metamethod.
///
/// Parameters are an optional `&Lua`, then any `Argument`s; the result is any `Returns`. A function whose one
/// parameter is `&mut Lua` works the stack itself, and returns the count of its results as a `Result<usize>`.
/// Traits tell these apart, so it does not matter how a type is spelt.
#[proc_macro_attribute]
pub fn lua_fn(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(options.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item)?;
    let mut attributes = vec![syn::parse2::<Options>(options)?];
    for alias in function.attrs.extract_if(.., |attribute| attribute.path().is_ident("lua_fn")) {
        attributes.push(alias.parse_args()?);
    }

    let names = attributes.iter().filter_map(Options::name);
    let intrinsic = attributes.iter().find_map(|options| options.intrinsic.as_ref());
    let intrinsic = intrinsic.map_or(quote!(None), |variant| quote!(Some(::vm::Intrinsic::#variant)));
    let upvalue = attributes.iter().find_map(|options| options.upvalue.as_ref());
    let upvalue = upvalue.map_or(quote!(None), |make| quote!(Some(#make)));
    let mut body = native_body(&function.sig);
    if attributes.iter().any(|options| options.is_retried) {
        body = quote!(|lua| lua.retrying(#[inline(always)] |lua: &mut ::vm::Lua| {
            let body: ::vm::NativeFn = #body;
            body(lua)
        }));
    }

    let visibility = &function.vis;
    let ident = function.sig.ident.unraw();
    let constant = format_ident!("{}", ident.to_string().to_uppercase(), span = ident.span());
    let doc = format!("The declaration of `{ident}`.");
    Ok(quote! {
        #[inline]
        #function

        #[doc = #doc]
        #visibility const #constant: ::stdlib::kit::Declaration = ::stdlib::kit::Declaration {
            names: &[#(#names),*],
            body: #body,
            intrinsic: #intrinsic,
            upvalue: #upvalue,
        };
    })
}

/// The `NativeFn` that converts the arguments from left to right, calls the function and pushes its results.
fn native_body(signature: &Signature) -> TokenStream {
    let function = &signature.ident;
    if signature.inputs.len() == 1 {
        return quote!(|lua| ::stdlib::kit::SoleParameter::call(lua, self::#function));
    }

    let values: Vec<_> = (0..signature.inputs.len()).map(|index| format_ident!("value_{index}")).collect();
    quote! {
        |lua| {
            let _slot = &mut 1;
            #(let #values = ::stdlib::kit::Parameter::take(lua, _slot)?;)*
            ::stdlib::kit::Returns::push_all(self::#function(#(#values),*), lua)
        }
    }
}

/// What one `#[lua_fn(..)]` says.
#[derive(Default)]
struct Options {
    path: Option<LitStr>,
    versions: Option<TokenStream>,
    compat: Option<TokenStream>,
    luajit: Option<syn::LitBool>,
    luajit_52: Option<syn::LitBool>,
    intrinsic: Option<Ident>,
    upvalue: Option<syn::Path>,
    is_retried: bool,
}

impl Options {
    fn name(&self) -> Option<TokenStream> {
        let path = self.path.as_ref()?;
        let text = path.value();
        let key = text.rsplit(['.', ':']).next();
        let states_versions = self.versions.is_some() || self.compat.is_some();
        let none = quote!(::stdlib::Versions::NONE);
        let unsaid = if states_versions { none.clone() } else { quote!(::stdlib::Versions::ALL) };
        let versions = self.versions.clone().unwrap_or(unsaid);
        let compat = self.compat.clone().unwrap_or(none);
        let [luajit, luajit_52] = [&self.luajit, &self.luajit_52]
            .map(|said| said.as_ref().map_or(quote!(None), |has_it| quote!(Some(#has_it))));
        Some(quote! {
            ::stdlib::Name {
                path: #path,
                key: #key,
                availability: ::stdlib::Availability {
                    versions: #versions,
                    compat: #compat,
                    luajit: #luajit,
                    luajit_52: #luajit_52,
                },
                states_versions: #states_versions,
            }
        })
    }
}

impl Parse for Options {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut options = Self { path: input.parse()?, ..Self::default() };
        while !input.is_empty() {
            input.parse::<Option<Token![,]>>()?;
            let key: Ident = input.parse()?;
            if key == "retried" {
                options.is_retried = true;
                continue;
            }
            input.parse::<Token![=]>()?;
            match key.to_string().as_str() {
                "versions" => options.versions = Some(version_set(&input.parse()?)?),
                "compat" => options.compat = Some(version_set(&input.parse()?)?),
                "luajit" => options.luajit = Some(input.parse()?),
                "luajit_52" => options.luajit_52 = Some(input.parse()?),
                "intrinsic" => options.intrinsic = Some(input.parse()?),
                "upvalue" => options.upvalue = Some(input.parse()?),
                _ => {
                    return Err(Error::new(
                        key.span(),
                        "expected versions, compat, luajit, luajit_52, intrinsic, upvalue or retried",
                    ));
                }
            }
        }
        Ok(options)
    }
}

fn version_set(versions: &Expr) -> syn::Result<TokenStream> {
    let (first, last) = match versions {
        Expr::Path(_) => (Some(versions), Some(versions)),
        Expr::Range(range) if range.end.is_none() || matches!(range.limits, RangeLimits::Closed(_)) => {
            (range.start.as_deref(), range.end.as_deref())
        }
        _ => return Err(Error::new_spanned(versions, "expected `V52`, `V52..` or `V52..=V54`")),
    };
    let (first, last) = (first.into_iter(), last.into_iter());
    Ok(quote! {
        ::stdlib::Versions::ALL
            #(.since(::semantics::LuaVersion::#first))*
            #(.until(::semantics::LuaVersion::#last))*
    })
}
