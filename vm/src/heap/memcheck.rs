//! Telling valgrind which cells are free, in a checked build. Elsewhere these do nothing.
//!
//! Invariant: bytes that are noted as free are noted as allocated before anything touches them again, even the heap
//! itself to poison them.

/// The requests of valgrind's memcheck.h.
const MAKE_NO_ACCESS: usize = 0x4d43_0000;
const MAKE_UNDEFINED: usize = 0x4d43_0001;

/// Any use of these bytes is an error.
pub fn note_free(address: usize, bytes: usize) {
    request(MAKE_NO_ACCESS, address, bytes);
}

/// They may be written, and then read.
pub fn note_allocated(address: usize, bytes: usize) {
    request(MAKE_UNDEFINED, address, bytes);
}

#[cfg(all(feature = "checked", target_arch = "x86_64"))]
fn request(code: usize, address: usize, bytes: usize) {
    let words = [code, address, bytes, 0, 0, 0];
    // SAFETY: the rotations add up to two full turns, so a processor changes only its flags. Valgrind takes them as a
    // request, which reads `words` and answers in `rdx`.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") words.as_ptr(), inout("rdx") 0 => _, options(nostack),
        );
    }
}

#[cfg(not(all(feature = "checked", target_arch = "x86_64")))]
fn request(_: usize, _: usize, _: usize) {}
