//! The limits on a client's connection, and on what it sends.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::settings::MINUTE;
use super::syntax::{Directive, Parsed};
use super::{Loader, path_of, values};

#[derive(Clone)]
pub struct ClientSettings {
    pub keeps_underscores: bool,
    pub keeps_odd_headers: bool,
    pub merges_slashes: bool,
    /// The size of the buffer in which a head starts. What comes of a body with the head has room in this.
    pub first_buffer: usize,
    /// How many buffers a request's head may fill, and their size, which no line may pass.
    pub head_buffers: (usize, usize),
    pub head_timeout: Duration,

    pub max_body: u64,
    /// A larger body goes to a file.
    pub body_buffer: usize,
    pub body_files: BodyFiles,
    /// None for the system's.
    pub body_folder: Option<PathBuf>,
    pub body_timeout: Duration,

    /// Output waits for this much, for a flush, or for its end.
    pub postponed_output: usize,
    pub chunks: bool,
    pub send_timeout: Duration,

    pub keepalive_timeout: Duration,
    /// The seconds of the header `Keep-Alive`, or 0 for none.
    pub announced_timeout: u64,
    pub keepalive_requests: usize,
    pub keepalive_time: Duration,
    pub closes_for_msie6: bool,
    pub closes_for_safari: bool,

    /// Whether a connection is read from before it closes, if the client may still be sending.
    pub lingers: bool,
    /// How long a body that nobody wants is read for, in all and at each step.
    pub lingering_time: Duration,
    pub lingering_timeout: Duration,
}

/// `client_body_in_file_only`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BodyFiles {
    IfLarge,
    Always,
    /// They also outlive their requests.
    Kept,
}

impl Default for ClientSettings {
    fn default() -> Self {
        ClientSettings {
            keeps_underscores: false,
            keeps_odd_headers: false,
            merges_slashes: true,
            first_buffer: 1 << 10,
            head_buffers: (4, 8 << 10),
            head_timeout: MINUTE,
            max_body: 1 << 20,
            body_buffer: 8 << 10,
            body_files: BodyFiles::IfLarge,
            body_folder: None,
            body_timeout: MINUTE,
            postponed_output: 1460,
            chunks: true,
            send_timeout: MINUTE,
            keepalive_timeout: Duration::from_secs(75),
            announced_timeout: 0,
            keepalive_requests: 1000,
            keepalive_time: 60 * MINUTE,
            closes_for_msie6: true,
            closes_for_safari: false,
            lingers: true,
            lingering_time: Duration::from_secs(30),
            lingering_timeout: Duration::from_secs(5),
        }
    }
}

impl ClientSettings {
    /// A list that the block adds to starts afresh.
    pub(super) fn begin_block(&mut self, block: &[Directive]) {
        if block.iter().any(|it| it.name == "keepalive_disable") {
            self.closes_for_msie6 = false;
            self.closes_for_safari = false;
        }
    }

    /// Tells whether the directive is one of these.
    pub(super) fn apply(&mut self, it: &Directive, loader: &mut Loader) -> Parsed<bool> {
        match (&*it.name, &it.args[..]) {
            ("underscores_in_headers", _) => self.keeps_underscores = it.flag()?,
            ("ignore_invalid_headers", _) => self.keeps_odd_headers = !it.flag()?,
            ("merge_slashes", _) => self.merges_slashes = it.flag()?,
            ("client_header_buffer_size", [size]) => self.first_buffer = it.size(size)?,
            ("large_client_header_buffers", [count, size]) => {
                self.head_buffers = (it.parse(count)?, it.size(size)?)
            }
            ("client_header_timeout", _) => self.head_timeout = it.duration()?,
            ("client_max_body_size", [size]) => {
                self.max_body = Some(it.size(size)? as u64).filter(|size| *size > 0).unwrap_or(u64::MAX);
            }
            ("client_body_buffer_size", [size]) => self.body_buffer = it.size(size)?,
            ("client_body_in_file_only", _) if it.says("off") => self.body_files = BodyFiles::IfLarge,
            ("client_body_in_file_only", _) if it.says("on") => self.body_files = BodyFiles::Kept,
            ("client_body_in_file_only", _) => self.body_files = BodyFiles::Always,
            ("client_body_temp_path", [path, ..]) => {
                let folder = loader.config.prefix.join(path_of(path));
                let unmade = |error| it.error(format!("cannot make \"{}\": {error}", folder.display()));
                loader.make_for_workers(&folder).map_err(unmade)?;
                self.body_folder = Some(folder);
            }
            ("client_body_timeout", _) => self.body_timeout = it.duration()?,
            ("postpone_output", [size]) => self.postponed_output = it.size(size)?,
            ("chunked_transfer_encoding", _) => self.chunks = it.flag()?,
            ("send_timeout", _) => self.send_timeout = it.duration()?,
            ("keepalive_timeout", [_, announced @ ..]) => {
                self.keepalive_timeout = it.duration()?;
                if let Some(time) =
                    announced.first().and_then(|time| values::time(time, values::COARSE_UNITS))
                {
                    self.announced_timeout = time.as_secs();
                }
            }
            ("keepalive_requests", _) => self.keepalive_requests = it.number()?,
            ("keepalive_time", _) => self.keepalive_time = it.duration()?,
            ("keepalive_disable", _) => {
                self.closes_for_msie6 |= it.says("msie6");
                self.closes_for_safari |= it.says("safari");
            }
            ("lingering_close", _) => self.lingers = !it.says("off"),
            ("lingering_time", _) => self.lingering_time = it.duration()?,
            ("lingering_timeout", _) => self.lingering_timeout = it.duration()?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Loader {
    /// As in nginx, the workers' user becomes its owner. One that anyone may write to stays as it is.
    fn make_for_workers(&self, folder: &Path) -> io::Result<()> {
        if !folder.is_dir() {
            DirBuilder::new().mode(0o700).create(folder)?;
        }
        match &self.config.confinement.account {
            Some(account) if folder.metadata()?.mode() & 0o002 == 0 => account.take_over(folder),
            _ => Ok(()),
        }
    }
}
