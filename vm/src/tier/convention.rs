//! The convention by which native code and the runtime call each other.
//!
//! On x86-64 it is System V's on every system, since Windows' own returns no pair of words in registers. Elsewhere it
//! is that of C.

macro_rules! define_convention {
    // `$d` is a dollar sign, for the repetitions of the inner macro.
    ($abi:literal, $d:tt) => {
        /// Calls the native code at `entry` for the frame at a base with a count of arguments. It gives the slot of
        /// the function once the frame is finished, or else a `runtime::Outcome`.
        pub type Trampoline =
            unsafe extern $abi fn(*mut crate::state::Vm, crate::value::SlotRef, usize, /* entry: */ usize) -> usize;

        pub type FloatFunction = extern $abi fn(f64) -> f64;

        /// Gives functions the convention.
        macro_rules! for_native_code {
            ($d(#[$d attribute:meta])* pub unsafe fn $d($d rest:tt)*) => {
                $d(#[$d attribute])* pub unsafe extern $abi fn $d($d rest)*
            };
            ($d(
                $d(#[$d attribute:meta])*
                $d visibility:vis fn $d name:ident($d($d parameter:tt)*) $d(-> $d result:ty)? $d body:block
            )*) => {
                $d($d(#[$d attribute])* $d visibility extern $abi fn $d name($d($d parameter)*) $d(-> $d result)? $d body)*
            };
        }
        pub(crate) use for_native_code;
    };
}

#[cfg(target_arch = "x86_64")]
define_convention!("sysv64", $);
#[cfg(not(target_arch = "x86_64"))]
define_convention!("C", $);
