//! `userdata_impl`: the functions and constants of an `impl` block as members of userdata.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, FnArg, ImplItem, ImplItemConst, ImplItemFn, ItemImpl, Signature, Type};

use crate::attributes::Settings;

pub fn expand(mut block: ItemImpl) -> syn::Result<TokenStream> {
    if let Some((_, name, _)) = &block.trait_ {
        return Err(Error::new_spanned(name, "`userdata_impl` goes on a type's own `impl` block"));
    }
    let declare = |item: &mut ImplItem| match item {
        ImplItem::Fn(function) => declare_function(function),
        ImplItem::Const(constant) => declare_constant(constant),
        _ => Ok(TokenStream::new()),
    };
    let members = block.items.iter_mut().map(declare).collect::<syn::Result<Vec<_>>>()?;
    block.items.push(syn::parse_quote! {
        #[doc(hidden)]
        pub(crate) fn __moonphase_declare_methods(registry: &mut ::moonphase::UserDataRegistry<Self>) {
            #[allow(unused_imports)]
            use ::moonphase::{UserDataFields as _, UserDataMethods as _};
            #(#members)*
        }
    });
    Ok(quote!(#block))
}

/// Those of `attributes` that decide whether the item exists.
fn conditions(attributes: &[syn::Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}

fn declare_constant(constant: &mut ImplItemConst) -> syn::Result<TokenStream> {
    let settings = Settings::take(&mut constant.attrs, &["meta", "skip"])?;
    if settings.has("skip") {
        return Ok(TokenStream::new());
    }
    let own = &constant.ident;
    let name = settings.name(own);
    let add = if settings.has("meta") { quote!(add_meta_field) } else { quote!(add_field) };
    let conditions = conditions(&constant.attrs);
    Ok(quote!(#conditions registry.#add(#name, Self::#own);))
}

/// How a function takes the object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Receiver {
    None,
    Shared,
    Exclusive,
    Owned,
}

/// What a closure takes from Lua, and what it passes on to the function.
#[derive(Default)]
struct Call {
    names: Vec<TokenStream>,
    types: Vec<TokenStream>,
    passed: Vec<TokenStream>,
}

fn is_named(kind: &Type, name: &str) -> bool {
    matches!(kind, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

impl Call {
    fn of(signature: &Signature) -> Call {
        let mut call = Call::default();
        let types = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(&*typed.ty),
            FnArg::Receiver(_) => None,
        });
        for (index, kind) in types.enumerate() {
            let name = format_ident!("argument_{index}");
            match kind {
                Type::Reference(to) if index == 0 && is_named(&to.elem, "Lua") => {
                    call.passed.push(quote!(&lua))
                }
                _ if index == 0 && is_named(kind, "Lua") => call.passed.push(quote!(lua.clone())),
                Type::Reference(to) => {
                    let (target, mutability) = (&to.elem, &to.mutability);
                    let guard = match &**target {
                        Type::Slice(_) => quote!(::moonphase::BorrowedBytes<'static>),
                        _ if is_named(target, "str") => quote!(::moonphase::BorrowedStr<'static>),
                        _ if mutability.is_some() => quote!(::moonphase::UserDataRefMut<#target>),
                        _ => quote!(::moonphase::UserDataRef<#target>),
                    };
                    call.add(quote!(#mutability #name), guard, quote!(&#mutability *#name));
                }
                _ => call.add(quote!(#name), quote!(#kind), quote!(#name)),
            }
        }
        call
    }

    fn add(&mut self, name: TokenStream, kind: TokenStream, passed: TokenStream) {
        self.names.push(name);
        self.types.push(kind);
        self.passed.push(passed);
    }
}

fn declare_function(function: &mut ImplItemFn) -> syn::Result<TokenStream> {
    let settings = Settings::take(&mut function.attrs, &["getter", "infallible", "meta", "setter", "skip"])?;
    if settings.has("skip") {
        return Ok(TokenStream::new());
    }
    let signature = &function.sig;
    let own = &signature.ident;
    let name = settings.name(own);
    let is_async = signature.asyncness.is_some();
    let receiver = match signature.receiver() {
        None => Receiver::None,
        Some(receiver) if receiver.reference.is_none() => Receiver::Owned,
        Some(receiver) if receiver.mutability.is_some() => Receiver::Exclusive,
        Some(_) => Receiver::Shared,
    };
    let (this, passed_this, suffix) = match receiver {
        Receiver::None => (quote!(), quote!(), "function"),
        Receiver::Shared => (quote!(this,), quote!(&*this,), "method"),
        Receiver::Exclusive if is_async => (quote!(mut this,), quote!(&mut *this,), "method_mut"),
        Receiver::Exclusive => (quote!(this,), quote!(this,), "method_mut"),
        Receiver::Owned => (quote!(this,), quote!(this,), "method_once"),
    };
    let Call { names, types, passed } = Call::of(signature);
    let awaited = is_async.then(|| quote!(.await));
    let mut body = quote!(Self::#own(#passed_this #(#passed),*) #awaited);
    if settings.has("infallible") {
        body = quote!(::core::result::Result::Ok(#body));
    }
    if is_async {
        body = quote!(async move { #body });
    }
    let is_accessor = !is_async && matches!(receiver, Receiver::Shared | Receiver::Exclusive);
    let declaration = match (settings.has("getter"), settings.has("setter")) {
        (false, false) if !(settings.has("meta") && receiver == Receiver::Owned) => {
            let kind = [is_async.then_some("async"), settings.has("meta").then_some("meta"), Some(suffix)];
            let add = format_ident!("add_{}", kind.into_iter().flatten().collect::<Vec<_>>().join("_"));
            quote!(#add(#name, |lua, #this (#(#names,)*): (#(#types,)*)| #body))
        }
        (true, false) if is_accessor && receiver == Receiver::Shared && names.is_empty() => {
            quote!(add_field_method_get(#name, |lua, this| #body))
        }
        (false, true) if is_accessor && names.len() == 1 => {
            quote!(add_field_method_set(#name, |lua, this, #(#names: #types)*| #body))
        }
        _ => {
            let rules = "a getter takes `&self`, a setter also one value, neither is async, and a metamethod \
                         does not take `self` by value";
            return Err(Error::new_spanned(signature, rules));
        }
    };
    let conditions = conditions(&function.attrs);
    Ok(quote!(#conditions #[allow(unused_variables, clippy::all)] registry.#declaration;))
}
