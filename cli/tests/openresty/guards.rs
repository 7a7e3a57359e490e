//! Checks that must fail closed, and settings that must follow the code that they are for.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::{Folder, Kind, Server, eventually, free_port};

/// It gives up on a long word that something else follows.
const SLOW: &str = r#""^/?(\w+\s?)*$|\.bak$""#;

fn long_word() -> String {
    "a".repeat(60)
}

#[test]
fn a_regular_expression_that_gives_up_lets_no_request_through() {
    let guards = [
        format!("location ~ {SLOW} {{ deny all; }} location / {{ echo served; }}"),
        format!("location / {{ location ~ {SLOW} {{ deny all; }} echo served; }}"),
        format!("location ~ ^/ {{ location ~ {SLOW} {{ deny all; }} echo served; }}"),
        format!("location / {{ if ($uri ~ {SLOW}) {{ return 403; }} echo served; }}"),
        format!("location / {{ if ($uri !~ {SLOW}) {{ return 200; }} return 403; }}"),
        format!("rewrite {SLOW} /denied; location /denied {{ deny all; }} location / {{ echo served; }}"),
    ];
    for guard in guards {
        let server = Server::with("", &guard);
        let statuses =
            ["/a!.txt", "/a!.bak", &format!("/{}!.bak", long_word())].map(|path| server.get(path).0);
        assert_eq!(statuses, [200, 403, 500], "{guard}");
        assert!(server.log().contains("pcre2_match() failed: match limit exceeded"), "{}", server.log());
    }
}

#[test]
fn a_server_name_that_gives_up_closes_the_connection() {
    let first = "server { listen 127.0.0.1:@PORT@; return 200; }";
    let server = Server::with(first, &format!("server_name \"~{}; return 403;", &SLOW[1..]));
    let ask = |host: &str| server.exchange(format!("GET / HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes());
    assert!(ask("a.bak").starts_with("HTTP/1.1 403"));
    assert_eq!(ask(&format!("{}.bak", long_word())), "");
}

/// With a certificate for `localhost` on the port that `secure` has in Lua.
fn secure_server(http: &str, server: &str) -> Server {
    let secure = free_port();
    let config = format!(
        "@USER@ http {{ {http} init_by_lua_block {{ secure = {secure} }} server {{
          listen 127.0.0.1:@PORT@; listen 127.0.0.1:{secure} ssl;
          ssl_certificate cert.pem; ssl_certificate_key key.pem; {server}
        }} }}"
    );
    Server::start(Kind::Moonphase, Folder::with_certificate(), &config)
}

#[test]
fn timers_and_threads_trust_what_their_location_trusts() {
    let handler = r#"content_by_lua_block {
        local verdicts = {}
        local function shake(name)
          verdicts[name] = ngx.socket.connect("127.0.0.1", secure):sslhandshake(false, "localhost", true) or false
        end
        ngx.thread.spawn(shake, "thread")
        ngx.timer.at(0, function()
          shake "timer"
          ngx.timer.at(0, function() ngx.thread.spawn(shake, "nested") end)
        end)
        local ticks = 0
        ngx.timer.every(0.01, function()
          ticks = ticks + 1
          if ticks == 2 then shake "repeated" end
        end)
        for _, name in ipairs { "thread", "timer", "nested", "repeated" } do
          while verdicts[name] == nil do ngx.sleep(0.01) end
          ngx.print(verdicts[name], " ")
        end
    }"#;
    let stranger = Folder::with_certificate();
    let other = stranger.path("cert.pem").display().to_string();
    for (outer, inner, verdict) in [(&*other, "cert.pem", "true "), ("cert.pem", &*other, "false ")] {
        let server = secure_server(
            &format!("lua_ssl_trusted_certificate {outer};"),
            &format!("location / {{ lua_ssl_trusted_certificate {inner}; {handler} }}"),
        );
        assert_eq!(server.get("/").1, verdict.repeat(4));
    }
}

#[test]
fn a_timer_has_the_log_and_the_timeouts_of_its_location() {
    let server = Server::with(
        "",
        "location / { error_log own.log info; lua_socket_read_timeout 1ms; content_by_lua_block {
           ngx.timer.at(0, function() ngx.log(ngx.INFO, 'got ', select(2, ngx.socket.connect('127.0.0.1', @PORT@):receive())) end)
         } }",
    );
    server.get("/");
    eventually("the timer to log", || server.folder.read("own.log").contains("got timeout"));
}

#[test]
fn ffi_takes_no_object_for_a_structure_of_nginx() {
    let handler = r#"location / { content_by_lua_block {
        local ffi, ssl, base = require "ffi", require "ngx.ssl", require "resty.core.base"
        local socket = ngx.socket.connect("127.0.0.1", secure)
        local objects = {
          socket[1], socket:sslhandshake(), ngx.socket.udp()[1], ngx.shared.store[1], base.get_request(),
          require "thread.exdata" (), ssl.parse_pem_cert(chain), ssl.parse_pem_priv_key(key),
        }
        for index = 1, 8 do ngx.say(select(2, pcall(ffi.cast, "void **", objects[index])):match "cannot convert") end
        ngx.print(base.get_request() == objects[6])
    } }"#;
    let read = "chain = io.open 'cert.pem':read '*a' key = io.open 'key.pem':read '*a'";
    let server =
        secure_server(&format!("lua_shared_dict store 12k; init_worker_by_lua_block {{ {read} }}"), handler);
    assert_eq!(server.get("/").1, "cannot convert\n".repeat(8) + "true", "{}", server.log());
}

const PRIVATE: &str = "location /private { internal; echo $uri $args; }";

/// An upstream that gives one reply when it has read a head.
fn proxy_to(reply: &'static str) -> Server {
    let upstream = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = upstream.local_addr().unwrap();
    std::thread::spawn(move || {
        let mut stream = upstream.accept().unwrap().0;
        BufReader::new(&stream).lines().take_while(|line| !line.as_ref().unwrap().is_empty()).for_each(drop);
        stream.write_all(reply.as_bytes()).unwrap();
    });
    Server::with(
        "client_max_body_size 0;",
        &format!("location / {{ proxy_pass http://{address}; }} {PRIVATE}"),
    )
}

#[test]
fn a_proxy_passes_on_one_length() {
    let server = proxy_to("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 5\r\n\r\nabcde");
    let response = server.exchange(b"GET / HTTP/1.0\r\n\r\n");
    assert!(
        response.matches("Content-Length").count() == 1 && response.ends_with("\r\n\r\nabcde"),
        "{response}"
    );
}

#[test]
fn a_private_path_from_an_upstream_is_served_and_not_shown() {
    let server = proxy_to("HTTP/1.1 200 OK\r\nX-Accel-Redirect: /private/a?b\r\nSet-Cookie: c\r\n\r\n");
    let response = server.exchange(b"GET / HTTP/1.0\r\n\r\n");
    assert!(response.contains("\r\nSet-Cookie: c\r\n") && !response.contains("X-Accel"), "{response}");
    assert!(response.ends_with("\r\n\r\n/private/a b\n"), "{response}");
}

#[test]
fn an_error_page_does_not_go_out_under_the_headers_of_an_upstream() {
    let server = proxy_to("HTTP/1.1 200 OK\r\nContent-Length: 9\r\nCache-Control: max-age=999\r\n\r\n");
    assert_eq!(server.get("/"), (200, String::new()));
}

#[test]
fn an_upstream_may_answer_before_it_has_read_the_body() {
    let server = proxy_to("HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n");
    let request = format!("POST / HTTP/1.0\r\nContent-Length: 20000000\r\n\r\n{}", "x".repeat(20_000_000));
    assert!(server.exchange(request.as_bytes()).starts_with("HTTP/1.1 401"));
}

#[test]
fn a_named_location_passes_on_the_escapes_of_the_client() {
    let back = free_port();
    let server = Server::with(
        &format!("server {{ listen 127.0.0.1:{back}; return 200 $request_uri; }}"),
        &format!(
            "location / {{ error_page 404 = @app; return 404; }} location @app {{ proxy_pass http://127.0.0.1:{back}; }}"
        ),
    );
    assert_eq!(server.get("/group%2Fproject"), (200, "/group%2Fproject".into()));
}

#[test]
fn a_redirect_from_a_header_filter_keeps_its_target() {
    let filter = "header_filter_by_lua_block { ngx.header.Location = '/login' ngx.exit(307) }";
    let response =
        Server::with("", &format!("location / {{ echo a; {filter} }}")).exchange(b"GET / HTTP/1.0\r\n\r\n");
    assert!(
        response.starts_with("HTTP/1.1 307") && response.contains("\r\nLocation: /login\r\n"),
        "{response}"
    );
}
