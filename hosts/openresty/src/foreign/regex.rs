//! PCRE2, on bytes. The crate `pcre2` takes only patterns in UTF-8, and lacks options that `ngx.re` has.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;
use std::ptr::{self, NonNull};

use pcre2_sys::*;
pub use pcre2_sys::{
    PCRE2_ALT_BSUX as JAVASCRIPT, PCRE2_ANCHORED as ANCHORED, PCRE2_CASELESS as CASELESS,
    PCRE2_DOTALL as DOT_ALL, PCRE2_DUPNAMES as DUPLICATE_NAMES, PCRE2_EXTENDED as EXTENDED,
    PCRE2_MULTILINE as MULTILINE, PCRE2_UTF as UTF8,
};

pub struct Regex {
    code: NonNull<pcre2_code_8>,
    data: NonNull<pcre2_match_data_8>,
    uses: Cell<u32>,
    /// How many groups it has, apart from the whole match.
    pub groups: usize,
    pub names: Vec<(Vec<u8>, usize)>,
}

/// How to look for a match.
#[derive(Clone, Copy, Default)]
pub struct Search {
    /// Finds the longest match, and no groups.
    pub is_dfa: bool,
    /// Zero for PCRE2's own limit on backtracking.
    pub limit: u32,
    /// The subject that the last search of this pattern checked, if this is the same.
    pub is_repeated: bool,
}

/// Where each group matched.
pub type Groups = Vec<Option<Range<usize>>>;

/// A pattern is compiled to native code when it has been used this often.
const HOT: u32 = 3;

thread_local! {
    // SAFETY: a null context stands for the C allocator, and a stack that cannot be had for the default one.
    static CONTEXT: *mut pcre2_match_context_8 = unsafe {
        let context = pcre2_match_context_create_8(ptr::null_mut());
        assert!(!context.is_null(), "not enough memory");
        let stack = pcre2_jit_stack_create_8(32 << 10, 1 << 20, ptr::null_mut());
        pcre2_jit_stack_assign_8(context, None, stack.cast());
        context
    };
}

fn message(code: c_int) -> String {
    let mut text = [0; 256];
    // SAFETY: the length is the buffer's.
    unsafe { pcre2_get_error_message_8(code, text.as_mut_ptr(), text.len()) };
    String::from_utf8_lossy(stdlib::sys::until_nul(&text)).into_owned()
}

impl Regex {
    pub fn new(pattern: &[u8], options: u32) -> Result<Regex, String> {
        let (mut problem, mut at, text) = (0, 0, String::from_utf8_lossy);
        // SAFETY: the length is the pattern's, and the other pointers are to live values.
        let code = unsafe {
            pcre2_compile_8(
                pattern.as_ptr(),
                pattern.len(),
                options,
                &raw mut problem,
                &raw mut at,
                ptr::null_mut(),
            )
        };
        let Some(code) = NonNull::new(code) else {
            let rest = pattern.get(at..).filter(|rest| !rest.is_empty());
            let place = rest.map(|rest| format!(" at \"{}\"", text(rest))).unwrap_or_default();
            return Err(format!(
                "pcre2_compile() failed: {} in \"{}\"{place}",
                message(problem),
                text(pattern)
            ));
        };
        // SAFETY: the code is live, each question gets a place of its answer's type, and the table of names has
        // the size that PCRE2 tells.
        unsafe {
            let count = |what| {
                let mut count = 0u32;
                pcre2_pattern_info_8(code.as_ptr(), what, (&raw mut count).cast());
                count as usize
            };
            let (mut table, size) = (ptr::null::<u8>(), count(PCRE2_INFO_NAMEENTRYSIZE));
            pcre2_pattern_info_8(code.as_ptr(), PCRE2_INFO_NAMETABLE, (&raw mut table).cast());
            let names = (0..count(PCRE2_INFO_NAMECOUNT)).map(|index| {
                let entry = std::slice::from_raw_parts(table.add(index * size), size);
                (
                    stdlib::sys::until_nul(&entry[2..]).to_vec(),
                    u16::from_be_bytes([entry[0], entry[1]]).into(),
                )
            });
            let data = pcre2_match_data_create_from_pattern_8(code.as_ptr(), ptr::null_mut());
            let data = NonNull::new(data).expect("not enough memory");
            let groups = count(PCRE2_INFO_CAPTURECOUNT);
            Ok(Regex { code, data, uses: Cell::new(0), groups, names: names.collect() })
        }
    }

    /// The groups of the first match. The error tells why PCRE2 gave up, which is not to be taken for a mismatch.
    pub fn first_match(&self, subject: &[u8]) -> Result<Option<Groups>, String> {
        let mut groups = Groups::new();
        let found = self.find(subject, 0, Search::default(), &mut groups);
        found.map(|found| found.then_some(groups)).map_err(|code| {
            format!("pcre2_match() failed: {} on \"{}\"", message(code), subject.escape_ascii())
        })
    }

    /// Looks from `start` on, and fills `groups` if there is a match. The error is PCRE2's code.
    pub fn find(
        &self,
        subject: &[u8],
        start: usize,
        search: Search,
        groups: &mut Groups,
    ) -> Result<bool, c_int> {
        let (code, data, context) =
            (self.code.as_ptr(), self.data.as_ptr(), CONTEXT.with(|context| *context));
        // Checking the whole subject at each match would take quadratic time.
        let is_checked = search.is_repeated && subject.get(start).is_none_or(|byte| byte & 0xc0 != 0x80);
        let options = if is_checked { PCRE2_NO_UTF_CHECK } else { 0 };
        self.uses.update(|uses| uses.saturating_add(1));
        // SAFETY: the lengths are those of the buffers. PCRE2 checks the start, and the subject unless it has done so.
        let status = unsafe {
            if self.uses.get() == HOT {
                pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE);
            }
            pcre2_set_match_limit_8(context, if search.limit == 0 { 10_000_000 } else { search.limit });
            let (text, len) = (subject.as_ptr(), subject.len());
            if search.is_dfa {
                let mut room = [0; 1000];
                pcre2_dfa_match_8(
                    code,
                    text,
                    len,
                    start,
                    options,
                    data,
                    context,
                    room.as_mut_ptr(),
                    room.len(),
                )
                .min(1)
            } else {
                match pcre2_match_8(code, text, len, start, options, data, context) {
                    PCRE2_ERROR_JIT_STACKLIMIT => {
                        pcre2_match_8(code, text, len, start, options | PCRE2_NO_JIT, data, context)
                    }
                    status => status,
                }
            }
        };
        if status < 0 {
            return if status == PCRE2_ERROR_NOMATCH { Ok(false) } else { Err(status) };
        }
        // SAFETY: a match sets so many pairs of offsets, and at least one.
        let offsets = unsafe {
            std::slice::from_raw_parts(pcre2_get_ovector_pointer_8(data), 2 * status.max(1) as usize)
        };
        groups.clear();
        // With `\K` in an assertion, a match can end before it starts.
        groups.extend(
            offsets.chunks(2).map(|pair| (pair[0] != usize::MAX).then(|| pair[0].min(pair[1])..pair[1])),
        );
        groups.resize(if search.is_dfa { 1 } else { self.groups + 1 }, None);
        Ok(true)
    }
}

impl Drop for Regex {
    fn drop(&mut self) {
        // SAFETY: it owns both.
        unsafe {
            pcre2_match_data_free_8(self.data.as_ptr());
            pcre2_code_free_8(self.code.as_ptr());
        }
    }
}
