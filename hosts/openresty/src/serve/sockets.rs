//! The sockets that a server listens on.

use std::fs::Permissions;
use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use socket2::{Protocol, SockAddr, Socket, Type};
use tokio::net::{TcpListener, UnixListener};

use crate::config::{Address, Config, Listener};
use crate::http;
use crate::log::{self, Level};
use crate::worker::worker;

const BACKLOG: i32 = 4096;

pub type Sockets = Vec<(Socket, &'static Listener)>;

/// Whether `listener` takes the connections to `address`, as one on all addresses does.
fn covers(listener: &Listener, address: SocketAddr) -> bool {
    matches!(listener.address, Address::Ip(own)
        if own.ip().is_unspecified() && own.port() == address.port() && own.is_ipv4() == address.is_ipv4() && own != address)
}

pub fn bind(config: &'static Config) -> Result<Sockets, String> {
    let open = |listener: &Listener| {
        let (address, protocol) = match &listener.address {
            Address::Ip(address) => ((*address).into(), Some(Protocol::TCP)),
            Address::Unix(path) => (SockAddr::unix(path)?, None),
        };
        let socket = Socket::new(address.domain(), Type::STREAM, protocol)?;
        if protocol.is_some() {
            socket.set_reuse_address(true)?;
            // Its connections inherit this.
            socket.set_tcp_nodelay(true)?;
        }
        if address.is_ipv6() {
            socket.set_only_v6(!listener.takes_ipv4_too)?;
        }
        socket.bind(&address)?;
        if let Address::Unix(path) = &listener.address {
            // As in nginx, its folder decides who may connect. The workers may be another user's.
            std::fs::set_permissions(path, Permissions::from_mode(0o666))?;
        }
        socket.listen(BACKLOG)?;
        socket.set_nonblocking(true).map(|()| socket)
    };
    let is_covered = |listener: &Listener| matches!(listener.address, Address::Ip(address) if config.listeners.iter().any(|other| covers(other, address)));
    let bound = config.listeners.iter().filter(|listener| !is_covered(listener)).map(|listener| {
        open(listener)
            .map(|socket| (socket, listener))
            .map_err(|error: io::Error| format!("cannot listen on {}: {error}", listener.address))
    });
    bound.collect()
}

/// Has the event loop take connections, until the worker begins to exit.
pub fn accept(config: &'static Config, sockets: Sockets) {
    for (socket, listener) in sockets {
        worker().spawn(async move {
            tokio::select! {
                () = worker().exit_begun() => {}
                Err(error) = accept_from(config, socket, listener) => {
                    log::write(Level::Emerg, format!("cannot listen on {}: {error}", listener.address));
                }
            }
        });
    }
}

async fn accept_from(config: &'static Config, socket: Socket, listener: &'static Listener) -> io::Result<()> {
    if let Address::Unix(_) = listener.address {
        let socket = UnixListener::from_std(socket.into())?;
        loop {
            match socket.accept().await {
                Ok((stream, _)) => drop(worker().spawn(http::serve(Box::new(stream), listener, None))),
                Err(error) => back_off(error).await,
            }
        }
    }
    let socket = TcpListener::from_std(socket.into())?;
    loop {
        match socket.accept().await.and_then(|(stream, client)| Ok((stream.local_addr()?, client, stream))) {
            Ok((own, client, stream)) => {
                let exact = config.listeners.iter().find(|other| other.address == Address::Ip(own));
                worker().spawn(http::serve(Box::new(stream), exact.unwrap_or(listener), Some((own, client))));
            }
            Err(error) => back_off(error).await,
        }
    }
}

/// A lack of files or of memory passes only with time.
async fn back_off(error: io::Error) {
    if error.kind() != io::ErrorKind::ConnectionAborted {
        log::write(Level::Crit, crate::net::describe_call("accept", &error));
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
