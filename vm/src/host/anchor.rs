//! Values that the host holds across collections.
//!
//! Invariant: each `Anchor` has a place of its own in `values`, and storing there lowers `first_new` to it, so the next
//! collection marks it. Its value is given only to its own state, or under a pin.

use super::Link;
use super::link::Pin;
use crate::object::Str;
use crate::value::Val;
use crate::{Lua, Value};

#[derive(Default)]
pub(super) struct Anchors {
    values: Vec<Val>,
    free: Vec<u32>,
    /// The values before this one have been marked since they were stored.
    first_new: usize,
}

impl Anchors {
    #[inline]
    fn add(&mut self, value: Val) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.values.push(value);
            u32::try_from(self.values.len() - 1).expect("there are fewer than 2^32 handles")
        });
        self.values[index as usize] = value;
        self.first_new = self.first_new.min(index as usize);
        index
    }
}

/// Keeps a value alive. It may outlive its state.
pub struct Anchor {
    link: Link,
    index: u32,
    /// Nothing moves, so a copy stays good.
    value: Val,
}

/// The bytes of an anchored string. The state stays open while they are borrowed.
pub struct Bytes<'a> {
    bytes: &'a [u8],
    _pin: Pin<'a>,
}

impl std::ops::Deref for Bytes<'_> {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

impl Link {
    #[inline]
    fn into_anchor(self, value: Val) -> Anchor {
        let index = self.0.anchors.borrow_mut().add(value);
        Anchor { link: self, index, value }
    }

    pub(crate) fn expose_all_anchors(&self) {
        self.0.anchors.borrow_mut().first_new = 0;
    }

    pub(crate) fn visit_new_anchors(&self, visit: impl FnMut(Val)) {
        let anchors = &mut *self.0.anchors.borrow_mut();
        let first = std::mem::replace(&mut anchors.first_new, anchors.values.len());
        anchors.values[first..].iter().copied().for_each(visit);
    }
}

impl Anchor {
    /// An anchor for a value of `lua`.
    #[inline]
    pub fn new<'a>(lua: &'a Lua, value: impl Into<Value<'a>>) -> Anchor {
        Link::of(lua).into_anchor(lua.accept(value))
    }

    /// The way to its state.
    #[inline(always)]
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// The value, if `lua` is its state.
    #[inline(always)]
    pub fn get<'a>(&self, lua: &'a Lua) -> Option<Value<'a>> {
        self.link.leads_to(lua).then(|| Value::new(self.value))
    }

    /// As `get`, for a host that has only one state.
    ///
    /// # Panics
    /// If `lua` is not its state.
    #[inline]
    pub fn value<'a>(&self, lua: &'a Lua) -> Value<'a> {
        self.get(lua).expect("an anchor is used with its own state")
    }

    /// Pushes the value, if `lua` is its state.
    #[inline(always)]
    pub fn push_onto(&self, lua: &Lua) -> Option<()> {
        self.link.leads_to(lua).then(|| lua.vm().push(self.value))
    }

    /// The bytes of a string, unless its state is closed or has no [`Owner`](super::Owner) to keep it open.
    pub fn bytes(&self) -> Option<Bytes<'_>> {
        let pin = self.link.pin()?;
        Some(Bytes { bytes: self.value.to::<Str>()?.bytes(), _pin: pin })
    }

    /// What `%p` shows of the value.
    #[inline]
    pub fn address(&self) -> usize {
        self.value.bits as usize
    }
}

impl Clone for Anchor {
    #[inline]
    fn clone(&self) -> Anchor {
        self.link.clone().into_anchor(self.value)
    }
}

impl Drop for Anchor {
    #[inline]
    fn drop(&mut self) {
        let anchors = &mut *self.link.0.anchors.borrow_mut();
        anchors.values[self.index as usize] = Val::NIL;
        anchors.free.push(self.index);
    }
}
