//! What the commands `lua`, `luac` and `moonphase` share.

pub mod bundle;
pub mod host;
pub mod platform;
pub mod target;
