//! The functions of `lauxlib.h` and `lualib.h`.

mod arguments;
mod buffer;
mod chunks;
mod libraries;
mod metatables;
mod modules;
mod references;
mod reports;
