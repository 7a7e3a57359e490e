//! What `#[lua(...)]` says of a field or an item.

use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr};

#[derive(Default)]
pub struct Settings {
    name: Option<String>,
    flags: Vec<&'static str>,
}

impl Settings {
    /// Takes them out of `attributes`. Besides `name`, only the flags that are `allowed` may be there.
    pub fn take(attributes: &mut Vec<Attribute>, allowed: &[&'static str]) -> syn::Result<Settings> {
        let mut settings = Settings::default();
        for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("lua")) {
            attribute.parse_nested_meta(|entry| {
                if entry.path.is_ident("name") {
                    settings.name = Some(entry.value()?.parse::<LitStr>()?.value());
                } else if let Some(flag) = allowed.iter().find(|flag| entry.path.is_ident(flag)) {
                    settings.flags.push(flag);
                } else {
                    return Err(entry.error(format!("expected one of: name, {}", allowed.join(", "))));
                }
                Ok(())
            })?;
        }
        Ok(settings)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    /// What scripts call the thing that Rust calls `own`.
    pub fn name(&self, own: &Ident) -> String {
        self.name.clone().unwrap_or_else(|| own.unraw().to_string())
    }
}
