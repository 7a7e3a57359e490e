//! The locale of a state.
//!
//! A state starts in the "C" locale, and what it changes is its own: neither the host nor another state sees that.
//! A state that runs C code shares the locale of the process instead, since that is the one which C code uses.
//! So does every state on Windows, whose C library has no other.

use std::cmp::Ordering;
use std::ffi::{CStr, CString, c_int};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use strum::EnumString;

use crate::Lua;
use crate::platform::{self, LocaleObject};

/// A part of the locale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(i32)]
pub enum Category {
    /// Every part.
    All = libc::LC_ALL,
    /// The order of strings.
    Collate = libc::LC_COLLATE,
    /// Character classes and case.
    #[strum(serialize = "ctype")]
    CharacterType = libc::LC_CTYPE,
    /// Amounts of money.
    Monetary = libc::LC_MONETARY,
    /// The decimal point.
    Numeric = libc::LC_NUMERIC,
    /// Dates and times.
    Time = libc::LC_TIME,
}

/// A handle to a locale.
#[derive(Clone, Debug)]
pub struct Locale(Arc<LocaleData>);

/// What hot code asks is noted here, so that it calls nothing.
#[derive(Debug)]
struct LocaleData {
    decimal_point: AtomicU8,
    is_c: AtomicBool,
    generation: AtomicUsize,
    /// None for the locale of the process, which alone changes in place.
    object: Option<LocaleObject>,
}

static C: LazyLock<Locale> = LazyLock::new(|| {
    LocaleObject::c().map_or_else(|| OF_PROCESS.clone(), |object| Locale::new(Some(object)))
});

static OF_PROCESS: LazyLock<Locale> = LazyLock::new(|| Locale::new(None).noted());

/// The name that `setlocale` returns lasts only until its next call, so the lock is held until that is copied.
fn set_process_locale(category: Category, name: Option<&CStr>) -> Option<Vec<u8>> {
    static LOCK: Mutex<()> = Mutex::new(());
    let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: `setlocale` takes a C string or null, and returns one or null.
    unsafe {
        let current = platform::set_locale(category as c_int, name.map_or(ptr::null(), CStr::as_ptr));
        (!current.is_null()).then(|| CStr::from_ptr(current).to_bytes().into())
    }
}

/// The "C" locale.
impl Default for Locale {
    fn default() -> Locale {
        C.clone()
    }
}

impl Locale {
    fn new(object: Option<LocaleObject>) -> Locale {
        Locale(Arc::new(LocaleData {
            decimal_point: b'.'.into(),
            is_c: true.into(),
            generation: 0.into(),
            object,
        }))
    }

    /// Brings what is noted up to date.
    fn noted(self) -> Locale {
        static GENERATIONS: AtomicUsize = AtomicUsize::new(1);
        self.0.decimal_point.store(self.apply(platform::decimal_point), Relaxed);
        self.0.is_c.store(self.name(Category::All) == b"C", Relaxed);
        self.0.generation.store(GENERATIONS.fetch_add(1, Relaxed), Relaxed);
        self
    }

    /// The name of one of its categories.
    pub fn name(&self, category: Category) -> Vec<u8> {
        match &self.0.object {
            Some(object) => object.name(category),
            None => set_process_locale(category, None).unwrap_or_default(),
        }
    }

    /// Runs `work`, whose calls into the C library depend on the locale.
    pub fn apply<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.0.object {
            Some(object) => object.apply(work),
            None => work(),
        }
    }

    /// The first byte of its decimal point.
    #[inline]
    pub fn decimal_point(&self) -> u8 {
        self.0.decimal_point.load(Relaxed)
    }

    #[inline]
    fn is_c(&self) -> bool {
        self.0.is_c.load(Relaxed)
    }

    /// The order of two Lua strings.
    #[inline]
    pub(crate) fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        if !self.is_c() {
            return self.collate(a, b);
        }
        match (a.first(), b.first()) {
            (Some(x), Some(y)) if x != y => x.cmp(y),
            _ => a.cmp(b),
        }
    }

    #[cold]
    fn collate(&self, a: &[u8], b: &[u8]) -> Ordering {
        self.apply(|| collate(a, b))
    }
}

/// `strcoll` stops at a zero byte, so the pieces between them are collated in turn.
fn collate(a: &[u8], b: &[u8]) -> Ordering {
    let (a, b) = ([a, b"\0"].concat(), [b, b"\0"].concat());
    let (mut left, mut right) = (a.split_inclusive(|&c| c == 0), b.split_inclusive(|&c| c == 0));
    loop {
        let order = match (left.next(), right.next()) {
            // SAFETY: each piece ends in a zero byte.
            (Some(x), Some(y)) => unsafe { libc::strcoll(x.as_ptr().cast(), y.as_ptr().cast()) }.cmp(&0),
            (x, y) => return x.is_some().cmp(&y.is_some()),
        };
        if order.is_ne() {
            return order;
        }
    }
}

impl Lua {
    /// The state's locale.
    pub fn locale(&self) -> Locale {
        self.vm().locale.clone()
    }

    /// Changes a category of the state's locale. False if there is no locale of that name.
    pub fn set_locale(&self, category: Category, name: &[u8]) -> bool {
        let Ok(name) = CString::new(name) else { return false };
        let current = self.locale();
        let changed = match &current.0.object {
            Some(object) => object.with(category, &name).map(|object| Locale::new(Some(object))),
            None => set_process_locale(category, Some(&name)).map(|_| current),
        };
        changed.map(|changed| self.vm().locale = changed.noted()).is_some()
    }

    /// Makes the locale of the process the state's, as it is in PUC-Lua. This is for a state that runs C code.
    pub fn share_process_locale(&self) {
        self.vm().locale = OF_PROCESS.clone();
    }

    /// The first byte of the locale's decimal point.
    #[inline]
    pub fn decimal_point(&self) -> u8 {
        self.vm().locale.decimal_point()
    }

    /// Whether no category has left the "C" locale.
    #[inline]
    pub fn has_c_locale(&self) -> bool {
        self.vm().locale.is_c()
    }

    /// A number that changes whenever the locale may have, for caches of what depends on it.
    #[inline]
    pub fn locale_generation(&self) -> usize {
        self.vm().locale.0.generation.load(Relaxed)
    }
}
