//! Calls whose arguments and result are each one word, which is nearly all calls. They need no frame to be laid
//! out.
//!
//! The conventions of Unix for x86-64 and ARM64 fill the registers for integers and those for floats apart, and a
//! function disregards those that it does not use. Further integers go on the stack in their order, a word each. So one
//! type of call serves for all.

use vm::cdata::Signature;

use crate::convert::single_bits;
use crate::types::{Id, Kind, Types};

pub const INTEGERS: usize = if cfg!(target_arch = "aarch64") { 8 } else { 6 };
/// On ARM64, Apple's convention packs narrow arguments on the stack, so such calls are left to libffi.
const ALL_INTEGERS: usize = if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) {
    INTEGERS
} else {
    Signature::MAX_INTEGERS
};
pub const FLOATS: usize = 8;

impl Types {
    pub fn takes_words(&self, result: Id, parameters: &[Id]) -> bool {
        let floats = parameters.iter().filter(|&&id| matches!(self[id].kind, Kind::Float { .. })).count();
        let is_word = |id: Id| !self.is_in_memory(id) && self.size(id).is_some_and(|size| size <= 8);
        cfg!(all(any(target_arch = "x86_64", target_arch = "aarch64"), unix))
            && parameters.iter().all(|&id| is_word(id))
            && (self[result].kind == Kind::Void || is_word(result))
            && floats <= FLOATS
            && parameters.len() - floats <= ALL_INTEGERS
    }
}

#[derive(Default)]
pub struct Registers {
    integers: [u64; Signature::MAX_INTEGERS],
    floats: [f64; FLOATS],
    integer_count: usize,
    float_count: usize,
}

impl Registers {
    /// Adds the next argument, which is the payload of a scalar.
    #[inline(always)]
    pub fn add(&mut self, kind: &Kind, payload: u64) {
        if let &Kind::Float { size } = kind {
            let bits = if size == 4 { single_bits(payload) } else { payload };
            self.floats[self.float_count] = f64::from_bits(bits);
            self.float_count += 1;
        } else {
            self.integers[self.integer_count] = payload;
            self.integer_count += 1;
        }
    }

    /// The bits of the result.
    ///
    /// # Safety
    /// `code` is a function that takes these arguments, and whose type `takes_words`.
    #[inline(always)]
    pub unsafe fn call(&self, code: *mut u8, returns_float: bool) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { if returns_float { self.call_for::<f64>(code).to_bits() } else { self.call_for(code) } }
    }

    #[inline(always)]
    unsafe fn call_for<Result>(&self, code: *mut u8) -> Result {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = self.integers;
        let [s, t, u, v, w, x, y, z] = self.floats;
        macro_rules! call {
            (@type $integer:ident) => { u64 };
            ($($integer:ident)*) => {{
                // Scripts often declare a function such as `printf` with fixed parameters, so it is called as a
                // variadic one. What is passed for `...` goes in no register on Apple's ARM64, so all is named.
                type Function<Result> = unsafe extern "C" fn(
                    f64, f64, f64, f64, f64, f64, f64, f64, $(call!(@type $integer),)* ...
                ) -> Result;
                std::mem::transmute::<*mut u8, Function<Result>>(code)(s, t, u, v, w, x, y, z, $($integer),*)
            }};
        }
        // SAFETY: the caller's promise, and the convention.
        unsafe {
            match self.integer_count {
                ..=6 => call!(a b c d e f),
                _ => call!(a b c d e f g h i j k l m n o p),
            }
        }
    }
}
