//! Bytes that are added at one end and taken from the other. They are here so that their methods can have fast paths.

use std::cell::{RefCell, RefMut};

use crate::{Lua, Reservation, Result, Value};

/// What a userdata of `string.buffer` holds.
#[derive(Default)]
pub struct StringBuffer(RefCell<Queue>);

#[derive(Default)]
struct Queue {
    /// The contents are from `start` to `end`, and the rest is room.
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    reservation: Reservation,
}

impl StringBuffer {
    /// The most that one holds.
    pub const MAX_LENGTH: usize = 0x7fff_ff00;

    /// The one in `value`.
    #[inline(always)]
    pub fn of(value: Value<'_>) -> Option<&StringBuffer> {
        if let Value::Userdata(userdata) = value { userdata.downcast() } else { None }
    }

    /// What has been put and not yet taken.
    #[inline]
    pub fn contents(&self) -> RefMut<'_, [u8]> {
        RefMut::map(self.0.borrow_mut(), |queue| &mut queue.bytes[queue.start..queue.end])
    }

    /// At least `count` bytes after the contents.
    #[inline]
    pub fn room(&self, lua: &Lua, count: usize) -> Result<RefMut<'_, [u8]>> {
        let mut queue = self.0.borrow_mut();
        if queue.bytes.len() - queue.end < count {
            queue.make_room(lua, count)?;
        }
        Ok(RefMut::map(queue, |queue| &mut queue.bytes[queue.end..]))
    }

    /// Adds `bytes`.
    #[inline]
    pub fn put(&self, lua: &Lua, bytes: &[u8]) -> Result<()> {
        lua.spend_on_bytes(bytes.len())?;
        semantics::bytes::copy(&mut self.room(lua, bytes.len())?[..bytes.len()], bytes);
        self.0.borrow_mut().end += bytes.len();
        Ok(())
    }

    /// Replaces the contents.
    pub fn set(&self, lua: &Lua, bytes: &[u8]) -> Result<()> {
        self.skip(usize::MAX);
        self.put(lua, bytes)
    }

    /// Adds all of `parts` if there is room for them already, and else none.
    #[inline(always)]
    pub(crate) fn try_put<'a>(&self, parts: impl Iterator<Item = Option<&'a [u8]>>) -> Option<()> {
        let queue = &mut *self.0.borrow_mut();
        let mut end = queue.end;
        for part in parts {
            let part = part?;
            semantics::bytes::copy(queue.bytes.get_mut(end..end + part.len())?, part);
            end += part.len();
        }
        queue.end = end;
        Some(())
    }

    /// Adds `count` bytes of the room to the contents, if there are so many.
    #[inline]
    pub fn commit(&self, count: usize) -> bool {
        let mut queue = self.0.borrow_mut();
        let fits = count <= queue.bytes.len() - queue.end;
        queue.end += if fits { count } else { 0 };
        fits
    }

    /// Empties it, and gives up its memory.
    pub fn free(&self) {
        self.0.take();
    }

    /// Drops up to `count` bytes from the front.
    #[inline]
    pub fn skip(&self, count: usize) {
        let queue = &mut *self.0.borrow_mut();
        queue.start += count.min(queue.end - queue.start);
        if queue.start == queue.end {
            (queue.start, queue.end) = (0, 0);
        }
    }
}

impl Queue {
    #[cold]
    fn make_room(&mut self, lua: &Lua, count: usize) -> Result<()> {
        let (length, capacity) = (self.end - self.start, self.bytes.len());
        let needed = length
            .checked_add(count)
            .filter(|&needed| needed <= StringBuffer::MAX_LENGTH)
            .ok_or_else(|| lua.out_of_memory())?;
        // Moving the contents to the front must free enough to be worth it.
        if needed > capacity || length > capacity / 2 {
            let size = needed.max(2 * capacity).max(32);
            lua.reserve_memory(&mut self.reservation, size)?;
            self.bytes.try_reserve_exact(size - capacity).map_err(|_| lua.out_of_memory())?;
            self.bytes.resize(size, 0);
            lua.gc_add_pressure(size - capacity);
        }
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, length);
        Ok(())
    }
}
