//! The files of `scripts/` check `ngx` from within. Each runs as a handler, on nginx and on Moonphase.

use suites::harness::OrIgnore;
use suites::needs;

use crate::support::{Folder, Kind, MOONPHASE, Server, eventually, here, text};

const REDIS: &str = "/usr/bin/redis-server";

fn check_as_handler(name: &str, query: &str) {
    for kind in [Kind::Moonphase, Kind::Nginx] {
        let server = Server::of_site(kind);
        assert_eq!(server.get(&format!("/script/{name}?{query}")), (200, "ok\n".into()), "on {kind:?}");
    }
}

/// As the script of each command.
fn check_as_script(name: &str) {
    let (folder, scripts) = (Folder::with(&[]), here().join("scripts"));
    let (script, paths) =
        (scripts.join(format!("{name}.lua")), format!("package.path = [[{}/?.lua]]", scripts.display()));
    let commands = [
        (MOONPHASE, &["resty", "--shdict", "store 1m"][..]),
        (env!("CARGO_BIN_EXE_lua"), &["--profile", "openresty"]),
    ];
    for (program, options) in commands.into_iter().take(if name == "shared" { 1 } else { 2 }) {
        let output = folder.run(program, &[options, &["-e", &paths, script.to_str().unwrap()]].concat());
        assert!(output.status.success(), "{options:?}: {}", text(&output.stderr));
    }
}

macro_rules! anywhere {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_as_script(stringify!($name));
            check_as_handler(stringify!($name), "");
        }
    )*};
}

anywhere!(encodings, json, regex, shared, threads);

/// Debian's `cjson` is not OpenResty's fork.
#[test]
fn json_fork() {
    check_as_script("json_fork");
}

#[test]
fn sockets() {
    check_as_handler("sockets", "");
}

#[test]
fn datagrams() {
    let echo = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = echo.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut data = [0; 100];
        while let Ok((len, sender)) = echo.recv_from(&mut data) {
            echo.send_to(&data[..len], sender).unwrap();
        }
    });
    check_as_handler("datagrams", &format!("port={port}"));
}

#[test]
fn redis() {
    needs::file([REDIS], "redis-server").or_ignore();
    needs::file(["/usr/share/lua/5.1/nginx/redis.lua"], "lua-nginx-redis").or_ignore();
    let (folder, port) = (Folder::with(&[]), crate::support::free_port());
    let _redis = folder.start(REDIS, &["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
    eventually("redis to listen", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    check_as_handler("redis", &format!("port={port}"));
}
