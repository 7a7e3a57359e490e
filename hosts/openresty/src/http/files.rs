//! Static files, for locations with no other content.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::rc::Rc;

use super::Request;
use super::phases::{Next, stream};
use crate::config::{Root, path_of};
use crate::log::{self, Level};
use crate::worker::{enter, worker};
use crate::{net, time, uri};

const PIECE: usize = 64 << 10;

impl Request {
    pub(super) fn root(&self) -> PathBuf {
        let (Root::Folder(root) | Root::Alias(root, _)) = &self.settings().root;
        worker().config().prefix.join(path_of(&self.fill(root)))
    }

    /// Sends the client to the same path with a slash after it.
    pub(super) fn redirect_to_folder(&self) -> Next {
        let (query, mut url) = (self.query.borrow().clone(), Vec::new());
        uri::escape(&self.path.borrow(), uri::PATH, &mut url);
        self.redirect_to(stdlib::bytes![url, if query.is_empty() { "/" } else { "/?" }, query].into());
        Next::Status(301)
    }

    /// None if the path would lead out of the root.
    pub(super) fn file(&self) -> Option<PathBuf> {
        let path = self.path.borrow().clone();
        let rest = match self.settings().root {
            Root::Folder(_) => Some(&path[..]).filter(|path| path.starts_with(b"/"))?,
            Root::Alias(_, Some(len)) => path.get(len..)?,
            Root::Alias(_, None) => return Some(self.root()),
        };
        let mut file = self.root().into_os_string();
        file.push(path_of(rest));
        (rest.is_empty() || !uri::is_unsafe(rest)).then(|| file.into())
    }
}

pub(super) async fn serve(request: &Rc<Request>) -> Next {
    let (method, path) = (request.method.borrow().clone(), request.path.borrow().clone());
    let Some(name) = request.file() else { return Next::Status(404) };
    if !matches!(&*method, b"GET" | b"HEAD" | b"POST") {
        return Next::Status(405);
    }
    // Opening a pipe must not hold the worker up.
    let opened = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&name);
    let (mut file, facts) = match opened.and_then(|file| file.metadata().map(|facts| (file, facts))) {
        Ok(opened) => opened,
        Err(error) => {
            log::write_for(
                request,
                Level::Error,
                format!("{name:?}: {}", net::describe_call("open", &error)),
            );
            return Next::Status(if error.kind() == ErrorKind::PermissionDenied { 403 } else { 404 });
        }
    };
    let query = request.query.borrow().clone();
    if facts.is_dir() && path.ends_with(b"/") {
        return match request.settings().index.iter().find(|index| name.join(path_of(index)).exists()) {
            Some(index) => Next::Redirect([&path[..], index].concat().into(), query),
            None => Next::Status(403),
        };
    } else if facts.is_dir() {
        return request.redirect_to_folder();
    } else if !facts.is_file() || method == "POST" {
        return Next::Status(if facts.is_file() { 405 } else { 404 });
    }

    describe(request, &facts);
    enter(|lua| request.send_head(lua));
    let (mut piece, mut left) = (vec![0; PIECE.min(facts.len() as usize)], facts.len());
    while left > 0 && request.wants_body() {
        let piece = &mut piece[..left.min(PIECE as u64) as usize];
        if file.read_exact(piece).is_err() || !stream(request, piece).await {
            return Next::Status(500);
        }
        left -= piece.len() as u64;
    }
    enter(|lua| request.write(lua, &[], true));
    Next::Done
}

fn describe(request: &Request, facts: &std::fs::Metadata) {
    let mut response = request.response.borrow_mut();
    response.status = 200;
    response.headers.set("Content-Length", facts.len().to_string());
    if response.forced_status.is_none() {
        response.headers.set("Last-Modified", time::http(facts.mtime().max(0) as u64));
    }
    response.headers.set("ETag", format!("\"{:x}-{:x}\"", facts.mtime(), facts.len()));
}
