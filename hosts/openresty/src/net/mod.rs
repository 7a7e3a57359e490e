//! Connections, to clients and to other servers.

pub mod pool;
pub mod resolver;
pub mod tls;
mod wire;

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::{TcpSocket, UnixStream};

pub use wire::{Io, Wire};

/// Where to connect, or to listen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Peer {
    Host(String, u16),
    Unix(PathBuf),
}

impl Peer {
    pub fn unix(address: &[u8]) -> Option<Peer> {
        address.strip_prefix(b"unix:").map(|path| Peer::Unix(OsStr::from_bytes(path).into()))
    }

    /// `unix:PATH`, `HOST:PORT` or `HOST`.
    pub fn parse(address: &[u8], default_port: u16) -> Option<Peer> {
        Peer::unix(address).or_else(|| {
            let address = str::from_utf8(address).ok()?;
            let host_len = if address.starts_with('[') {
                address.find(']')? + 1
            } else {
                address.find(':').unwrap_or(address.len())
            };
            let (host, port) = match address.split_at(host_len) {
                (host, "") => (host, default_port),
                (host, port) => (host, port.strip_prefix(':')?.parse().ok()?),
            };
            (!host.is_empty()).then(|| Peer::Host(host.trim_matches(['[', ']']).into(), port))
        })
    }

    /// A name is for the system to resolve.
    pub async fn connect(&self, local: Option<IpAddr>) -> io::Result<Box<dyn Io>> {
        match self {
            Peer::Unix(path) => Ok(Box::new(UnixStream::connect(path).await?)),
            Peer::Host(host, port) => connect(&resolve(host, *port).await?, local).await,
        }
    }
}

/// Tries each of the addresses in turn.
pub async fn connect(addresses: &[SocketAddr], local: Option<IpAddr>) -> io::Result<Box<dyn Io>> {
    let mut failure = ErrorKind::NotFound.into();
    for &address in addresses {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_nodelay(true)?;
        local.map_or(Ok(()), |local| socket.bind((local, 0).into()))?;
        match socket.connect(address).await {
            Ok(stream) => return Ok(Box::new(stream)),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// What to bind to, so that the system picks an address from which to reach `peer`.
pub fn any_address(peer: SocketAddr) -> IpAddr {
    if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() }
}

impl std::fmt::Display for Peer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Peer::Host(host, port) if host.contains(':') => write!(out, "[{host}]:{port}"),
            Peer::Host(host, port) => write!(out, "{host}:{port}"),
            Peer::Unix(path) => write!(out, "unix:{}", path.display()),
        }
    }
}

/// Asks the system, and puts IPv4 first.
pub async fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let found = tokio::net::lookup_host((host, port)).await;
    let mut addresses: Vec<_> = found.map_err(|_| resolver::Failure::NotFound.of(host))?.collect();
    addresses.sort_by_key(SocketAddr::is_ipv6);
    Ok(addresses)
}

/// Fails with `TimedOut`, and no error of the system's, if `work` takes longer than `limit`.
pub async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
}

pub fn is_timeout(error: &io::Error) -> bool {
    error.kind() == ErrorKind::TimedOut && error.raw_os_error().is_none()
}

/// An error as Lua code gets it.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    match (error.kind(), text.split_once(" (os error")) {
        (_, Some((reason, _))) => reason.to_lowercase(),
        (ErrorKind::TimedOut, _) => "timeout".into(),
        (ErrorKind::UnexpectedEof | ErrorKind::NotConnected, _) => "closed".into(),
        _ => text,
    }
}

/// An error of the system call `call`, as the log has it.
pub fn describe_call(call: &str, error: &io::Error) -> String {
    match (error.raw_os_error(), error.to_string().split_once(" (os error")) {
        (Some(code), Some((reason, _))) => format!("{call}() failed ({code}: {reason})"),
        _ => format!("{call}() failed: {error}"),
    }
}
