//! What Windows and WASI have in common: no signals for threads, no `fork`, and one locale for the whole process.

use std::ffi::CStr;
use std::ops::Range;

use crate::locale::Category;

pub fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    start()
}

pub fn around_fork(_before: extern "C" fn(), _in_parent: extern "C" fn(), _in_child: extern "C" fn()) {}

pub fn prefer_huge_pages(_memory: Range<usize>) {}

pub fn trim_allocator() {}

/// There are none, so every state has the locale of the process.
#[derive(Debug)]
pub enum LocaleObject {}

impl LocaleObject {
    pub fn c() -> Option<LocaleObject> {
        None
    }

    pub fn with(&self, _category: Category, _name: &CStr) -> Option<LocaleObject> {
        match *self {}
    }

    pub fn apply<T>(&self, _work: impl FnOnce() -> T) -> T {
        match *self {}
    }

    pub fn name(&self, _category: Category) -> Vec<u8> {
        match *self {}
    }
}
