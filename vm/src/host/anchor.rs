//! Values that the host holds across collections.
//!
//! Invariant: an `Anchor` and its clones have a place of their own in `places`, and storing there lowers `first_new` to
//! it, so the next collection marks it. Its value is given only to its own state, or under a pin.
//!
//! Cloning or dropping one never waits for another thread's script. It is *postponed* instead, and what is postponed is
//! done before any count falls, so no count reaches zero while a clone lives.

use std::borrow::Cow;

use super::Link;
use crate::object::Str;
use crate::value::Val;
use crate::{Lua, Value};

#[derive(Default)]
pub(super) struct Anchors {
    places: Vec<Place>,
    free: Vec<u32>,
    /// The values before this one have been marked since they were stored.
    first_new: usize,
}

#[derive(Clone, Copy)]
struct Place {
    value: Val,
    anchors: u64,
}

/// What has happened to an anchor of a place.
#[derive(Clone, Copy)]
enum Change {
    Cloned(u32),
    Dropped(u32),
}

impl Anchors {
    #[inline]
    fn add(&mut self, value: Val) -> u32 {
        let place = Place { value, anchors: 1 };
        let index = self.free.pop().unwrap_or_else(|| {
            self.places.push(place);
            u32::try_from(self.places.len() - 1).expect("there are fewer than 2^32 handles")
        });
        self.places[index as usize] = place;
        self.first_new = self.first_new.min(index as usize);
        index
    }

    #[inline(always)]
    fn apply(&mut self, change: Change) {
        match change {
            Change::Cloned(index) => self.places[index as usize].anchors += 1,
            Change::Dropped(index) => {
                let place = &mut self.places[index as usize];
                place.anchors -= 1;
                if place.anchors == 0 {
                    place.value = Val::NIL;
                    self.free.push(index);
                }
            }
        }
    }
}

cfg_if::cfg_if! {
    if #[cfg(feature = "send")] {
        use std::sync::atomic::{AtomicBool, Ordering};

        /// The changes of threads that have found the state in use, in their order.
        #[derive(Default)]
        pub(super) struct Postponed {
            changes: parking_lot::Mutex<Vec<Change>>,
            /// It changes only while `changes` is locked.
            has_any: AtomicBool,
        }

        impl Link {
            #[inline]
            fn note(&self, change: Change) {
                let Some(access) = self.0.access.try_lock() else { return self.postpone(change) };
                let anchors = &mut *access.anchors.borrow_mut();
                self.catch_up(anchors);
                anchors.apply(change);
            }

            #[cold]
            fn postpone(&self, change: Change) {
                let mut changes = self.0.postponed.changes.lock();
                changes.push(change);
                self.0.postponed.has_any.store(true, Ordering::Release);
            }

            #[inline(always)]
            fn catch_up(&self, anchors: &mut Anchors) {
                let postponed = &self.0.postponed;
                if postponed.has_any.load(Ordering::Acquire) {
                    let mut changes = postponed.changes.lock();
                    changes.drain(..).for_each(|change| anchors.apply(change));
                    postponed.has_any.store(false, Ordering::Release);
                }
            }
        }
    } else {
        impl Link {
            #[inline(always)]
            fn note(&self, change: Change) {
                self.0.access.lock().anchors.borrow_mut().apply(change);
            }

            fn catch_up(&self, _: &mut Anchors) {}
        }
    }
}

impl Link {
    pub(crate) fn expose_all_anchors(&self) {
        self.0.access.lock().anchors.borrow_mut().first_new = 0;
    }

    pub(crate) fn visit_new_anchors(&self, visit: impl FnMut(Val)) {
        let access = self.0.access.lock();
        let anchors = &mut *access.anchors.borrow_mut();
        self.catch_up(anchors);
        let first = std::mem::replace(&mut anchors.first_new, anchors.places.len());
        anchors.places[first..].iter().map(|place| place.value).for_each(visit);
    }
}

/// Keeps a value alive. It may outlive its state.
pub struct Anchor {
    link: Link,
    index: u32,
    /// Nothing moves, so a copy stays good.
    value: Val,
}

impl Anchor {
    /// An anchor for a value of `lua`.
    #[inline]
    pub fn new<'a>(lua: &'a Lua, value: impl Into<Value<'a>>) -> Anchor {
        let value = lua.accept(value);
        let link = Link::of(lua);
        let index = link.0.access.lock().anchors.borrow_mut().add(value);
        Anchor { link, index, value }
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
        Bytes::of(Cow::Borrowed(self))
    }

    /// As `bytes`, for as long as they are wanted.
    pub fn into_bytes(self) -> Option<Bytes<'static>> {
        Bytes::of(Cow::Owned(self))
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
        self.link.note(Change::Cloned(self.index));
        Anchor { link: self.link.clone(), index: self.index, value: self.value }
    }
}

impl Drop for Anchor {
    #[inline]
    fn drop(&mut self) {
        self.link.note(Change::Dropped(self.index));
    }
}

/// The bytes of an anchored string. The state stays open while they are borrowed.
pub struct Bytes<'a> {
    /// They last as long as the anchor and the pin, and are lent for no longer.
    bytes: &'static [u8],
    anchor: Cow<'a, Anchor>,
}

impl<'a> Bytes<'a> {
    fn of(anchor: Cow<'a, Anchor>) -> Option<Bytes<'a>> {
        let string = anchor.value.to::<Str>()?;
        let bytes = {
            let access = anchor.link.0.access.lock();
            access.pin().then(|| string.bytes())?
        };
        Some(Bytes { bytes, anchor })
    }

    /// The same, if they are UTF-8.
    pub fn into_text(self) -> Result<Text<'a>, std::str::Utf8Error> {
        Ok(Text { text: str::from_utf8(self.bytes)?, bytes: self })
    }

    /// That of the string.
    pub fn anchor(&self) -> &Anchor {
        &self.anchor
    }
}

impl std::ops::Deref for Bytes<'_> {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

impl Drop for Bytes<'_> {
    fn drop(&mut self) {
        // No reference is left to what closing the state frees.
        self.bytes = &[];
        let link = &self.anchor.link;
        link.unpin(&link.0.access.lock());
    }
}

/// [`Bytes`] that are UTF-8.
pub struct Text<'a> {
    text: &'static str,
    bytes: Bytes<'a>,
}

impl Text<'_> {
    /// That of the string.
    pub fn anchor(&self) -> &Anchor {
        self.bytes.anchor()
    }
}

impl std::ops::Deref for Text<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        self.text
    }
}
