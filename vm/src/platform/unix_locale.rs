//! Locales that are apart from that of the process.

use std::ffi::{CStr, c_int};

pub use libc::setlocale as set_locale;

use crate::locale::Category;

/// A locale of the C library, which is never changed.
#[derive(Debug)]
pub struct LocaleObject(libc::locale_t);

// SAFETY: any number of threads may use a locale object that none of them changes.
unsafe impl Send for LocaleObject {}
// SAFETY: as for `Send`.
unsafe impl Sync for LocaleObject {}

impl LocaleObject {
    /// The "C" locale.
    pub fn c() -> Option<LocaleObject> {
        // SAFETY: the name is a C string, and the base may be null.
        let object = unsafe { libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut()) };
        (!object.is_null()).then(|| LocaleObject(object))
    }

    /// A copy with another `category`, if there is a locale of that name.
    pub fn with(&self, category: Category, name: &CStr) -> Option<LocaleObject> {
        // SAFETY: the object is alive. `newlocale` takes over the copy, unless it fails.
        unsafe {
            let copy = Some(libc::duplocale(self.0)).filter(|copy| !copy.is_null())?;
            let changed = libc::newlocale(mask(category), name.as_ptr(), copy);
            if changed.is_null() {
                libc::freelocale(copy);
                return None;
            }
            Some(LocaleObject(changed))
        }
    }

    /// Has the C library use it on this thread, for the length of `work`.
    pub fn apply<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Previous(libc::locale_t);
        impl Drop for Previous {
            fn drop(&mut self) {
                // SAFETY: the thread was using it, so its owner keeps it alive.
                unsafe { libc::uselocale(self.0) };
            }
        }
        // SAFETY: the object outlives its use, which `Previous` ends.
        let _previous = Previous(unsafe { libc::uselocale(self.0) });
        work()
    }

    /// What `setlocale` would call it.
    pub fn name(&self, category: Category) -> Vec<u8> {
        name(self, category)
    }
}

impl Drop for LocaleObject {
    fn drop(&mut self) {
        // SAFETY: nothing else owns it, and no `apply` is under way.
        unsafe { libc::freelocale(self.0) };
    }
}

/// The first byte of the decimal point, in the locale that this thread uses.
pub fn decimal_point() -> u8 {
    // SAFETY: the result is a C string, so it has a first byte.
    unsafe { libc::nl_langinfo(libc::RADIXCHAR).cast::<u8>().read() }
}

fn mask(category: Category) -> c_int {
    match category {
        Category::All => libc::LC_ALL_MASK,
        Category::Collate => libc::LC_COLLATE_MASK,
        Category::CharacterType => libc::LC_CTYPE_MASK,
        Category::Monetary => libc::LC_MONETARY_MASK,
        Category::Numeric => libc::LC_NUMERIC_MASK,
        Category::Time => libc::LC_TIME_MASK,
    }
}

#[cfg(target_os = "linux")]
fn name(object: &LocaleObject, category: Category) -> Vec<u8> {
    /// The parts, in the order in which the name of a mixed locale lists them.
    const PARTS: &[(&str, c_int)] = &[
        ("LC_CTYPE", libc::LC_CTYPE),
        ("LC_NUMERIC", libc::LC_NUMERIC),
        ("LC_TIME", libc::LC_TIME),
        ("LC_COLLATE", libc::LC_COLLATE),
        ("LC_MONETARY", libc::LC_MONETARY),
        ("LC_MESSAGES", libc::LC_MESSAGES),
        #[cfg(target_env = "gnu")]
        ("LC_PAPER", libc::LC_PAPER),
        #[cfg(target_env = "gnu")]
        ("LC_NAME", libc::LC_NAME),
        #[cfg(target_env = "gnu")]
        ("LC_ADDRESS", libc::LC_ADDRESS),
        #[cfg(target_env = "gnu")]
        ("LC_TELEPHONE", libc::LC_TELEPHONE),
        #[cfg(target_env = "gnu")]
        ("LC_MEASUREMENT", libc::LC_MEASUREMENT),
        #[cfg(target_env = "gnu")]
        ("LC_IDENTIFICATION", libc::LC_IDENTIFICATION),
    ];
    /// The item of each category that is the name of its locale, in glibc and in musl.
    const NAME_ITEM: c_int = 0xffff;
    let name_of = |part: c_int| {
        // SAFETY: the result is a C string, which lasts as long as the object.
        object.apply(|| unsafe { CStr::from_ptr(libc::nl_langinfo(part << 16 | NAME_ITEM)) }.to_bytes())
    };
    if category != Category::All {
        return name_of(category as c_int).into();
    }
    let first = name_of(PARTS[0].1);
    if PARTS.iter().all(|&(_, part)| name_of(part) == first) {
        return first.into();
    }
    let settings = PARTS.iter().map(|&(label, part)| [label.as_bytes(), b"=", name_of(part)].concat());
    settings.collect::<Vec<_>>().join(&b';')
}

#[cfg(not(target_os = "linux"))]
fn name(object: &LocaleObject, category: Category) -> Vec<u8> {
    /// The parts, in the order in which the name of a mixed locale lists them.
    const PARTS: [c_int; 6] = [
        libc::LC_COLLATE_MASK,
        libc::LC_CTYPE_MASK,
        libc::LC_MONETARY_MASK,
        libc::LC_NUMERIC_MASK,
        libc::LC_TIME_MASK,
        libc::LC_MESSAGES_MASK,
    ];
    // SAFETY: the result is a C string, which lasts as long as the object.
    let name_of = |part| unsafe { CStr::from_ptr(libc::querylocale(part, object.0)) }.to_bytes();
    let names: Vec<_> = PARTS.into_iter().filter(|part| part & mask(category) != 0).map(name_of).collect();
    if names.iter().all(|&name| name == names[0]) { names[0].into() } else { names.join(&b'/') }
}
