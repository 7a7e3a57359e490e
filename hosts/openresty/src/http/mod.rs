//! The HTTP/1 server.
//!
//! `httparse` reads heads and the sizes of chunks, and the framing around it is ours: handlers see the letter case
//! and the raw text of headers, choose the framing, and may take over the socket at any time, which a whole HTTP
//! library does not allow.

mod body;
mod connection;
mod defaults;
mod files;
mod head;
mod headers;
mod phases;
mod proxy;
mod request;
mod response;
mod rewriting;
mod status;
mod variables;

pub use body::Body;
pub use connection::{Connection, serve};
pub use head::{content_length, host_name};
pub use headers::Headers;
pub use phases::{split_target, subrequest};
pub use proxy::Upstream;
pub use request::Request;
pub use response::Progress;
pub use variables::{is_built_in, is_fixed};
