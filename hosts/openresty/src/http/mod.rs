//! The HTTP/1 server.
//!
//! Its framing is ours. Handlers see the letter case and the raw text of headers, choose the framing, and may take over
//! the socket at any time, which an HTTP library does not allow. And nginx takes heads that `httparse` refuses.

mod access;
mod alarm;
mod body;
mod connection;
mod content;
mod delivery;
mod errors;
mod files;
mod filters;
mod framing;
mod handlers;
mod head;
mod headers;
mod output;
mod phases;
pub mod proxy;
mod request;
mod response;
mod rewriting;
mod scan;
pub mod statistics;
mod status;
pub mod variables;

pub use body::{Body, BodyFile, Spool};
pub use connection::{Connection, serve};
pub use delivery::{Parting, Progress};
pub use handlers::ERROR;
pub use head::{content_length, host_name};
pub use headers::Headers;
pub use phases::{split_target, subrequest};
pub use request::{Request, Role};
pub use response::single_header;
