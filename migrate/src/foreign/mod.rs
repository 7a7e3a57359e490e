//! The files of a project that are not Lua to be run.

mod c_api;
mod rockspec;

pub(crate) use c_api::defined_names;
pub(crate) use rockspec::Rockspec;
