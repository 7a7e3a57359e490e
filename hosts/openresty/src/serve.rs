//! The server's life: its sockets, its workers and its end.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use socket2::{Protocol, SockAddr, Socket, Type};
use tokio::net::{TcpListener, UnixListener};
use tokio::signal::unix::{SignalKind, signal};
use vm::Lua;

use crate::config::syntax::{self, Directive, Parsed};
use crate::config::{Address, Config, Listener};
use crate::foreign::process::{self, Pid, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, Signals};
use crate::log::{self, Level};
use crate::worker::{Phase, worker};
use crate::{http, initialize, run_hook};

const BACKLOG: i32 = 4096;
const NO_RELOAD: &str = "the configuration is not reloaded: restart the server";

/// What to serve.
pub enum Site {
    /// An nginx configuration.
    Config {
        /// Its file.
        file: PathBuf,
        /// What its relative paths start from.
        prefix: PathBuf,
    },
    /// One file, for every request.
    Handler {
        /// The file.
        file: PathBuf,
        /// Where to listen.
        address: SocketAddr,
        /// Each is a name and a size.
        dictionaries: Vec<String>,
    },
}

impl Site {
    fn config(&self) -> Parsed<&'static Config> {
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(|error| format!("{}: {error}", path.display()));
        match self {
            Site::Config { file, prefix } => {
                let folder = absolute(file)?.with_file_name("");
                Config::new(&syntax::parse_file(file, &folder)?, &absolute(prefix)?, &folder)
            }
            Site::Handler { file, address, dictionaries } => {
                std::fs::File::open(file)
                    .map_err(|error| format!("cannot read \"{}\": {error}", file.display()))?;
                let folder = absolute(file)?.with_file_name("");
                let with = |name, word: &[u8], block| Directive::new(name, vec![word.to_vec().into()], block);
                // Only the name is read for variables, so the folder may have any.
                let handler =
                    with("content_by_lua_file", file.file_name().unwrap_or_default().as_bytes(), None);
                let server = vec![
                    with("listen", address.to_string().as_bytes(), None),
                    with("location", b"/", Some(vec![handler])),
                ];
                let mut http = vec![
                    Directive::new("error_log", vec!["stderr".into(), "notice".into()], None),
                    with("lua_package_path", b"${prefix}?.lua;${prefix}?/init.lua;;", None),
                    Directive::new("server", Vec::new(), Some(server)),
                ];
                http.extend(dictionaries.iter().map(|both| Directive::dictionary(both)));
                Config::new(&[Directive::new("http", Vec::new(), Some(http))], &folder, &folder)
            }
        }
    }

    /// Only reads the configuration.
    pub fn check(&self) -> Result<(), String> {
        self.config().map(drop)
    }

    /// Serves from a new state until a signal ends it, and tells whether all went well. The process must have no
    /// other thread, as it may fork: `start` is given each worker's state after that.
    pub fn serve(&self, lua: &mut Lua, start: impl FnOnce(&mut Lua)) -> Result<bool, String> {
        let config = self.config()?;
        if config.listeners.is_empty() {
            return Err("the configuration has no server".into());
        }
        process::raise_file_limit();
        if !initialize(lua, config) {
            return Ok(false);
        }
        let sockets = bind(config)?;
        let mut litter = Litter(Vec::new());
        for (socket, listener) in &sockets {
            let bound = socket.local_addr().ok().and_then(|address| address.as_socket());
            let address = bound.map_or(listener.address.clone(), Address::Ip);
            // Serving does not depend on anyone's reading this.
            let _ = writeln!(
                io::stderr(),
                "listening on {}://{address}",
                if listener.is_tls { "https" } else { "http" }
            );
            litter.0.extend(if let Address::Unix(path) = address { Some(path) } else { None });
        }
        if let Some(path) = &config.pid_file {
            let written = std::fs::write(path, format!("{}\n", std::process::id()));
            written.map_err(|error| format!("cannot write \"{}\": {error}", path.display()))?;
            litter.0.push(path.clone());
        }

        let Some(id) =
            supervise(config.workers).map_err(|error| format!("cannot start a worker: {error}"))?
        else {
            return Ok(true);
        };
        worker().id.set(id);
        litter.0.clear();
        let assumed = config.account.iter().try_for_each(process::Account::assume);
        assumed.map_err(|error| format!("cannot change the user: {error}"))?;
        process::follow_parent();
        start(lua);
        work(lua, config, sockets).map_err(|error| format!("cannot handle signals: {error}"))?;
        Ok(true)
    }
}

/// Files to remove at the end.
struct Litter(Vec<PathBuf>);

impl Drop for Litter {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }
}

/// Whether `listener` takes the connections to `address`, as one on all addresses does.
fn covers(listener: &Listener, address: SocketAddr) -> bool {
    matches!(listener.address, Address::Ip(own)
        if own.ip().is_unspecified() && own.port() == address.port() && own.is_ipv4() == address.is_ipv4() && own != address)
}

pub(crate) fn bind(config: &'static Config) -> Result<Vec<(Socket, &'static Listener)>, String> {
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
pub(crate) fn accept(config: &'static Config, sockets: Vec<(Socket, &'static Listener)>) {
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

/// As in nginx, SIGQUIT lets requests and timers finish, and SIGTERM and SIGINT do not.
fn work(lua: &mut Lua, config: &'static Config, sockets: Vec<(Socket, &'static Listener)>) -> io::Result<()> {
    let inside = worker().event_loop().enter();
    let [quit, term, int, hangup] =
        [SIGQUIT, SIGTERM, SIGINT, SIGHUP].map(|number| signal(SignalKind::from_raw(number)));
    let (mut quit, mut term, mut int, mut hangup) = (quit?, term?, int?, hangup?);
    drop(inside);
    run_hook(lua, Phase::InitWorker, config.init_worker);
    accept(config, sockets);
    worker().spawn(async move {
        while hangup.recv().await.is_some() {
            log::write(Level::Alert, NO_RELOAD);
        }
    });
    let gracefully = async {
        tokio::select! { _ = quit.recv() => worker().begin_exit(), () = worker().exit_begun() => {} }
        // When the time is up, what is left is dropped.
        let _ = tokio::time::timeout(config.shutdown_timeout.unwrap_or(Duration::MAX), worker().jobs_done())
            .await;
    };
    worker().run_until(lua, async {
        tokio::select! { () = gracefully => {}, _ = term.recv() => {}, _ = int.recv() => {} }
    });
    run_hook(lua, Phase::ExitWorker, config.exit_worker);
    Ok(())
}

/// Keeps `count` workers running. It returns in each with its number, and in the master when all have ended.
fn supervise(count: usize) -> io::Result<Option<usize>> {
    /// A worker that keeps dying is not started more often than this.
    const SHORTEST_LIFE: Duration = Duration::from_secs(1);
    let signals = Signals::block(&[SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
    let (mut workers, mut is_ending): (Vec<Option<(Pid, Instant)>>, _) = (vec![None; count], false);
    loop {
        for (id, place) in workers.iter_mut().enumerate().filter(|(_, place)| place.is_none() && !is_ending) {
            let Some(child) = process::fork()? else {
                signals.unblock();
                return Ok(Some(id));
            };
            *place = Some((child, Instant::now()));
        }
        if workers.iter().all(Option::is_none) {
            return Ok(None);
        }
        let received = signals.next();
        worker().forget_time();
        if received == SIGHUP {
            log::write(Level::Alert, NO_RELOAD);
        } else if received != SIGCHLD {
            is_ending = true;
            workers.iter().flatten().for_each(|&(child, _)| process::signal(child, received));
        }
        while let Some((child, status)) = process::reap() {
            let ended = workers.iter_mut().find_map(|place| place.take_if(|(own, _)| *own == child));
            if let Some((_, start)) = ended.filter(|_| !is_ending) {
                log::write(
                    Level::Alert,
                    format!("worker process {child} ended ({status}), and is started again"),
                );
                std::thread::sleep(SHORTEST_LIFE.saturating_sub(start.elapsed()));
            }
        }
    }
}
