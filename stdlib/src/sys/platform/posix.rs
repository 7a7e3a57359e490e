//! What Unix and WASI have in common.

use std::borrow::Cow;
use std::ffi::{OsStr, c_char, c_int};
#[cfg(unix)]
use std::os::unix::ffi::OsStrExt;
#[cfg(target_os = "wasi")]
use std::os::wasi::ffi::OsStrExt;

pub use std::process::exit;

use libc::FILE;
pub use libc::{clearerr, fseeko as fseek, ftello as ftell, mktime, setvbuf, tm};
use semantics::Rules;

use super::{SearchPath, version};
use crate::sys::until_nul;

unsafe extern "C" {
    pub fn getc_unlocked(stream: *mut FILE) -> c_int;
    #[cfg_attr(target_vendor = "apple", link_name = "__stdinp")]
    static mut stdin: *mut FILE;
    #[cfg_attr(target_vendor = "apple", link_name = "__stdoutp")]
    static mut stdout: *mut FILE;
    #[cfg_attr(target_vendor = "apple", link_name = "__stderrp")]
    static mut stderr: *mut FILE;
}

/// Whether a stream changes line ends unless it is opened as binary.
pub const HAS_TEXT_MODE: bool = false;

/// The standard stream with the descriptor 0, 1 or 2.
#[inline]
pub fn standard_stream(descriptor: c_int) -> *mut FILE {
    // SAFETY: the C library sets the variables before `main`.
    unsafe {
        match descriptor {
            0 => stdin,
            1 => stdout,
            _ => stderr,
        }
    }
}

/// The text for a value of `errno`.
pub fn error_message(code: c_int) -> Vec<u8> {
    let mut text = [0u8; 256];
    // SAFETY: the length given leaves the buffer's last NUL alone.
    unsafe { libc::strerror_r(code, text.as_mut_ptr().cast::<c_char>(), text.len() - 1) };
    until_nul(&text).to_vec()
}

/// The name, in Rust's terms, that the C library takes `bytes` for.
pub fn os_text(bytes: &[u8]) -> Cow<'_, OsStr> {
    OsStr::from_bytes(bytes).into()
}

/// The bytes by which the C library knows a name.
pub fn c_text(text: &OsStr) -> Cow<'_, [u8]> {
    text.as_bytes().into()
}

/// Fills in the local date, unless the time is out of range.
pub fn local_date(time: i64, date: &mut tm) -> bool {
    // SAFETY: both pointers are to live values.
    !unsafe { libc::localtime_r(&raw const time, date) }.is_null()
}

/// As `local_date`, in UTC.
pub fn universal_date(time: i64, date: &mut tm) -> bool {
    // SAFETY: both pointers are to live values.
    !unsafe { libc::gmtime_r(&raw const time, date) }.is_null()
}

/// How many bytes of `text`, which follows a `%`, are a conversion that `strftime` is sure to know.
pub fn date_conversion_length(text: &[u8]) -> Option<usize> {
    match text {
        [letter, ..] if b"aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%".contains(letter) => Some(1),
        [b'E', letter, ..] if b"cCxXyY".contains(letter) => Some(2),
        [b'O', letter, ..] if b"deHImMSuUVwWy".contains(letter) => Some(2),
        _ => None,
    }
}

/// Whether `popen` is sure to know the mode.
pub fn is_command_mode(mode: &[u8]) -> bool {
    matches!(mode, b"r" | b"w")
}

/// The default of `package.path`. On Linux it is Debian's, which covers LuaRocks's system tree.
pub fn lua_path(rules: &Rules) -> SearchPath {
    const ROOTS: &[&str] = match cfg!(target_vendor = "apple") {
        true => &["/usr/local/share", "/usr/local/lib"],
        false => &["/usr/local/share", "/usr/local/lib", "/usr/share"],
    };
    let version = version(rules);
    let templates = |root| format!("{root}/lua/{version}/?.lua;{root}/lua/{version}/?/init.lua");
    SearchPath {
        installed: ROOTS.iter().map(templates).collect::<Vec<_>>().join(";"),
        current: if rules.library.current_directory_packages { "./?.lua;./?/init.lua" } else { "./?.lua" },
    }
}

/// The default of `package.cpath`.
pub fn c_path(rules: &Rules) -> SearchPath {
    let version = version(rules);
    let processor = std::env::consts::ARCH;
    let of_debian = match cfg!(target_os = "linux") {
        true => format!("/usr/lib/{processor}-linux-gnu/lua/{version}/?.so;/usr/lib/lua/{version}/?.so;"),
        false => String::new(),
    };
    SearchPath {
        installed: format!(
            "/usr/local/lib/lua/{version}/?.so;{of_debian}/usr/local/lib/lua/{version}/loadall.so"
        ),
        current: "./?.so",
    }
}

/// Fills in the marks that a search path may have for the program's own folder.
pub fn with_program_folder(path: Vec<u8>) -> Vec<u8> {
    path
}
