//! Rust values that libraries keep with a state, one of each type.
//!
//! Invariant: each is stored beside the id of its type, and stays in its box until the state is dropped.

use std::any::{Any, TypeId};

use super::Lua;

#[derive(Default)]
pub(crate) struct Extensions(Vec<(TypeId, Box<dyn Any>)>);

impl Lua {
    /// The state's one value of type `T`, made when first asked for.
    #[inline]
    pub fn extension<T: Default + 'static>(&self) -> &T {
        match self.vm().extensions.0.iter().find(|(id, _)| *id == TypeId::of::<T>()) {
            // SAFETY: the module's invariant.
            Some((_, known)) => unsafe { &*std::ptr::from_ref(&**known).cast() },
            None => self.add_extension(),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_extension<T: Default + 'static>(&self) -> &T {
        let new = Box::new(T::default());
        self.vm().extensions.0.push((TypeId::of::<T>(), new));
        self.extension()
    }
}
