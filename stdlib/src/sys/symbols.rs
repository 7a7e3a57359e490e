//! Data that the program and its libraries export.

use super::{c_string, platform};

/// The address of a symbol of the program, or of a library whose symbols are global.
pub fn global(name: &[u8]) -> Option<usize> {
    platform::global_symbol(&c_string(name))
}

/// The bytes from `address` to the end of the loaded segment that holds it, since a symbol need not tell its size.
#[cfg(target_os = "linux")]
pub fn bytes_from(address: usize) -> Option<&'static [u8]> {
    use std::ffi::{c_int, c_void};
    use std::ops::Range;

    /// Stops at the object that has the start of the range, and extends that to the end of its segment.
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, range: *mut c_void) -> c_int {
        // SAFETY: the loader describes one object, and passes on the range below.
        let (object, range) = unsafe { (&*object, &mut *range.cast::<Range<usize>>()) };
        // SAFETY: the object has so many headers.
        let headers = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let readable = headers.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_R != 0);
        let mut segments = readable.map(|header| {
            let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        });
        let holder = segments.find(|segment| segment.contains(&range.start));
        holder.inspect(|segment| range.end = segment.end).is_some().into()
    }

    let mut range = address..address;
    // SAFETY: `visit` is given the range that it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut range).cast()) };
    let start = std::ptr::with_exposed_provenance(address);
    // SAFETY: the range is within a readable segment. Whoever exports a module keeps it loaded and unchanged.
    (!range.is_empty()).then(|| unsafe { std::slice::from_raw_parts(start, range.len()) })
}

/// Other systems are not asked where their segments end.
#[cfg(not(target_os = "linux"))]
pub fn bytes_from(_: usize) -> Option<&'static [u8]> {
    None
}
