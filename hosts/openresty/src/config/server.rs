//! Servers, the addresses that they listen on, and the choice of one for a host's name.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;

use super::syntax::{Directive, Parsed};
use super::{Loader, Location, Pattern, Settings, values};
use crate::foreign::regex::Regex;
use crate::net::{Peer, tls};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Ip(SocketAddr),
    Unix(PathBuf),
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Address::Ip(address) => address.fmt(out),
            Address::Unix(path) => write!(out, "unix:{}", path.display()),
        }
    }
}

pub struct Server {
    /// In lower case, with their wildcards.
    pub names: Vec<Bytes>,
    patterns: Vec<Regex>,
    pub root: Location,
    pub tls: Option<Arc<rustls::ServerConfig>>,
}

pub struct Listener {
    pub address: Address,
    pub is_tls: bool,
    pub takes_ipv4_too: bool,
    servers: Vec<&'static Server>,
    default: Option<&'static Server>,
}

impl Listener {
    pub fn default_server(&self) -> &'static Server {
        self.default.unwrap_or(self.servers[0])
    }

    /// An exact name; else the longest with a leading wildcard, or a trailing one; else the first regular expression.
    pub fn find(&self, host: &[u8], matches: impl Fn(&Regex) -> bool) -> &'static Server {
        let rank = |name: &Bytes| match &name[..] {
            exact if exact == host => Some((2, 0)),
            [b'*', end @ ..] => host.ends_with(end).then_some((1, end.len())),
            end @ [b'.', domain @ ..] => (host.ends_with(end) || host == domain).then_some((1, end.len())),
            [start @ .., b'*'] => host.starts_with(start).then_some((0, start.len())),
            _ => None,
        };
        let ranked = self
            .servers
            .iter()
            .rev()
            .filter_map(|server| Some((server.names.iter().filter_map(rank).max()?, server)));
        let named = ranked.max_by_key(|(rank, _)| *rank).map(|(_, server)| server);
        let found = named.or_else(|| self.servers.iter().find(|server| server.patterns.iter().any(&matches)));
        found.copied().unwrap_or_else(|| self.default_server())
    }
}

impl Loader {
    pub(super) fn server(&mut self, it: &Directive, outer: &Settings) -> Parsed<()> {
        let (block, mut names, mut patterns) = (it.children()?, Vec::new(), Vec::new());
        let everything = Pattern::Prefix { start: Bytes::new(), skips_regexes: false };
        let root = self.scope(everything, block, outer, |loader, _, it| match &*it.name {
            "listen" => Ok(()),
            "server_name" => it.args.iter().try_for_each(|name| {
                if let Some(pattern) = name.strip_prefix(b"~") {
                    patterns.push(loader.regex(it, pattern, true)?);
                }
                names.push(name.to_ascii_lowercase().into());
                Ok(())
            }),
            _ => Err(it.unsupported()),
        })?;
        if names.is_empty() {
            names.push(Bytes::new());
        }
        let files = root.settings.certificate.as_ref().zip(root.settings.certificate_key.as_ref());
        let tls = files.map(|(chain, key)| {
            let unusable = |error| {
                it.error(format!("cannot load certificate \"{}\" or its key: {error}", chain.display()))
            };
            tls::load_identity(chain, key).and_then(tls::server).map_err(unusable)
        });
        let server = Box::leak(Box::new(Server { names, patterns, tls: tls.transpose()?, root }));

        let mut listens = block.iter().filter(|it| it.name == "listen").peekable();
        if listens.peek().is_none() {
            let place = it.place.clone();
            return self
                .listen(&Directive { place, ..Directive::new("listen", vec!["80".into()], None) }, server);
        }
        listens.try_for_each(|it| self.listen(it, server))
    }

    fn listen(&mut self, it: &Directive, server: &'static Server) -> Parsed<()> {
        const TUNING: &str = "backlog bind deferred fastopen http2 rcvbuf reuseport sndbuf so_keepalive";
        for address in addresses(it, it.first()?)? {
            let listeners = &mut self.config.listeners;
            let index = listeners.iter().position(|known| known.address == address).unwrap_or_else(|| {
                let servers = Vec::new();
                listeners.push(Listener {
                    address,
                    is_tls: false,
                    takes_ipv4_too: false,
                    servers,
                    default: None,
                });
                listeners.len() - 1
            });
            let listener = &mut listeners[index];
            listener.servers.push(server);
            for option in &it.args[1..] {
                match crate::uri::split(option, b'=') {
                    (b"default_server" | b"default", _) if listener.default.replace(server).is_some() => {
                        return Err(it.error(format!("a duplicate default server for {}", listener.address)));
                    }
                    (b"ssl", _) if server.tls.is_none() && listener.default_server().tls.is_none() => {
                        return Err(
                            it.error("no \"ssl_certificate\" and key are defined for \"listen ... ssl\"")
                        );
                    }
                    (b"default_server" | b"default", _) => {}
                    (b"ssl", _) => listener.is_tls = true,
                    (b"ipv6only", value) => listener.takes_ipv4_too = value == Some(b"off"),
                    (name, _) if TUNING.split(' ').any(|known| known.as_bytes() == name) => {}
                    _ => return Err(it.invalid(option)),
                }
            }
        }
        Ok(())
    }
}

fn addresses(it: &Directive, text: &[u8]) -> Parsed<Vec<Address>> {
    let peer = values::parse(text).map(|port| Peer::Host("*".into(), port)).or_else(|| Peer::parse(text, 80));
    Ok(match peer.ok_or_else(|| it.invalid(text))? {
        Peer::Unix(path) => vec![Address::Unix(path)],
        Peer::Host(host, port) if host == "*" => vec![Address::Ip((Ipv4Addr::UNSPECIFIED, port).into())],
        Peer::Host(host, port) => {
            (host, port).to_socket_addrs().map_err(|_| it.invalid(text))?.map(Address::Ip).collect()
        }
    })
}
