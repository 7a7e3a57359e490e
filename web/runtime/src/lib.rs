//! The crate `moonphase`, as functions that JavaScript can call. `package/src/runtime.ts` is the other half.
//!
//! Only numbers cross the boundary. JavaScript pushes *operands* one by one, and then calls a function that takes the
//! last so many. Results go the other way through the imports of [`host`], each of which hands over one value. A
//! function that fails hands over an error in their place.
#![cfg(target_family = "wasm")]
// Each export's name starts with `moonphase_`, so it takes the place of no other symbol.

mod callbacks;
mod host;
mod operands;
mod operations;
mod state;
mod tasks;
