//! The head of a response, until it is sent.
//!
//! As in nginx, the type, the length and the time of a file are apart from the list of headers. Handlers can tell: a
//! wildcard does not reach them, and `add_header` adds a second one.

use bytes::Bytes;

use super::headers::within_line;
use super::{Headers, Request, content_length};
use crate::{time, uri};

#[derive(Default)]
pub struct Response {
    /// 0 until it is set.
    pub status: u16,
    /// Of an error, which the page that it has led to keeps.
    pub forced_status: Option<u16>,
    /// What an upstream has written after the status.
    pub reason: Option<Bytes>,
    pub content_type: Option<Bytes>,
    /// The type of what a 304 or an error has taken the place of.
    unsent_type: Option<Bytes>,
    pub(super) charset: Option<Bytes>,
    pub length: Option<u64>,
    pub modified: Option<u64>,
    pub headers: Headers,
    /// The names in the list that are spelt like a header of which there is one, but do not count as that one. They
    /// are told by their addresses.
    strays: Vec<Bytes>,
    /// Whether the list has `length` and `modified` too.
    pub lists_length: bool,
    pub lists_modified: bool,
    /// The value of the `Location` that the server answers for: it completes a path, and a new one replaces it.
    pub(super) own_location: Option<Bytes>,
    /// It leaves the list when it is completed.
    pub(super) is_location_unlisted: bool,
    /// Whether a handler has set `Server` or `Date`, or removed it.
    pub(super) has_server: bool,
    pub(super) has_date: bool,
    pub(super) allows_ranges: bool,
    /// An upstream has answered the request's conditions itself.
    pub(super) is_relayed: bool,
    /// Whether other clients may get it compressed.
    pub(super) varies: bool,
}

/// The headers that a response has one of at most.
const SINGLE_HEADERS: [&str; 13] = [
    "Content-Type",
    "Content-Length",
    "Location",
    "Server",
    "Date",
    "Content-Encoding",
    "Refresh",
    "Last-Modified",
    "Content-Range",
    "Accept-Ranges",
    "WWW-Authenticate",
    "Expires",
    "ETag",
];

/// The usual spelling of such a name.
pub fn single_header(name: &[u8]) -> Option<&'static str> {
    SINGLE_HEADERS.into_iter().find(|known| known.as_bytes().eq_ignore_ascii_case(name))
}

/// A `Content-Length` that is no number.
pub struct BadLength;

impl Response {
    pub fn shown_status(&self) -> u16 {
        self.forced_status.unwrap_or(self.status)
    }

    pub fn set_status(&mut self, status: u16) {
        self.status = status;
        self.reason = None;
    }

    /// The type without its parameters.
    pub(super) fn media_type(&self) -> Option<&[u8]> {
        self.content_type.as_ref().map(|value| uri::split(value, b';').0)
    }

    /// The module headers-more goes by a type that is withheld too.
    pub(super) fn media_type_for_edits(&self) -> Option<&[u8]> {
        self.media_type().or(self.unsent_type.as_ref().map(|value| uri::split(value, b';').0))
    }

    pub(super) fn withhold_type(&mut self) {
        self.unsent_type = self.content_type.take().or(self.unsent_type.take());
    }

    /// Its charset outlasts it.
    pub(super) fn set_type(&mut self, value: Bytes) {
        let mut parameters =
            value.split(|&byte| byte == b';').skip(1).map(|part| uri::split(part.trim_ascii(), b'='));
        if let Some((_, Some(charset))) = parameters.find(|(name, _)| name.eq_ignore_ascii_case(b"charset")) {
            self.charset = Some(value.slice_ref(charset));
        }
        self.content_type = Some(value).filter(|value| !value.is_empty());
    }

    pub(super) fn type_with_charset(&self) -> Option<Bytes> {
        match (&self.content_type, &self.charset) {
            (Some(own), Some(charset)) if !own.contains(&b';') => {
                Some(stdlib::bytes![own, "; charset=", charset].into())
            }
            (own, _) => own.clone(),
        }
    }

    /// One of those that are apart from the list.
    pub fn unlisted(&self, name: &[u8]) -> Option<Bytes> {
        match single_header(name)? {
            "Content-Type" => self.content_type.clone(),
            "Content-Length" if !self.lists_length => self.length.map(|length| length.to_string().into()),
            "Last-Modified" if !self.lists_modified => self.modified.map(|time| time::http(time).into()),
            _ => None,
        }
    }

    /// Replaces the headers of that name. An empty value removes them.
    pub fn set(&mut self, name: Bytes, value: Bytes) -> Result<(), BadLength> {
        let single = single_header(&name);
        // The list does this for the others.
        let value = if single.is_some() { within_line(value) } else { value };
        let given = (!value.is_empty()).then_some(&value);
        let mut had_own = single.is_some() && self.place_of_own(&name).is_some();
        match single {
            Some("Content-Type") => {
                self.content_type = Some(value).filter(|value| !value.is_empty());
                self.unsent_type = None;
                self.headers.remove(name);
                return Ok(());
            }
            Some("Content-Length") => {
                self.length = given.map(|value| content_length(value).ok_or(BadLength)).transpose()?;
                self.lists_length = given.is_some();
            }
            Some("Last-Modified") => {
                self.modified = time::parse_http(&value);
                self.lists_modified = given.is_some();
            }
            Some("Location") => {
                // Where several give way to one, nginx takes the last for its own, and that one is gone.
                let mut is_own = true;
                if !self.drop_own_location() {
                    is_own =
                        self.headers.iter().filter(|(own, _)| own.eq_ignore_ascii_case(&name)).count() < 2;
                    self.headers.remove(&name);
                }
                self.own_location = given.filter(|_| is_own).cloned();
                given.inspect(|url| self.headers.add(name, (*url).clone()));
                return Ok(());
            }
            Some("Server") => had_own |= std::mem::replace(&mut self.has_server, true),
            Some("Date") => had_own |= std::mem::replace(&mut self.has_date, true),
            _ => {}
        }
        match (had_own, given) {
            (true, _) => self.replace_own(name, given.cloned()),
            (false, None) => self.headers.remove(&name),
            (false, Some(_)) => {
                self.strays.retain(|stray| !stray.eq_ignore_ascii_case(&name));
                self.headers.set(name, value);
            }
        }
        Ok(())
    }

    /// Where a response should have one of a name and has several, nginx means the last that is no stray.
    fn place_of_own(&self, name: &[u8]) -> Option<usize> {
        let is_stray = |own: &Bytes| self.strays.iter().any(|stray| stray.as_ptr() == own.as_ptr());
        self.headers.0.iter().rposition(|(own, _)| own.eq_ignore_ascii_case(name) && !is_stray(own))
    }

    pub(super) fn own(&self, name: &str) -> Option<&Bytes> {
        self.place_of_own(name.as_bytes()).map(|place| &self.headers.0[place].1)
    }

    /// Leaves the others of that name. `value` is fit for a line already.
    pub(super) fn replace_own(&mut self, name: Bytes, value: Option<Bytes>) {
        let place = self.place_of_own(&name);
        let range = place.map_or(self.headers.0.len()..self.headers.0.len(), |place| place..place + 1);
        self.headers.0.splice(range, value.map(|value| (name, value)));
    }

    /// As `add_header` does.
    pub(super) fn add_stray(&mut self, name: &Bytes, value: Bytes) {
        self.strays.extend(single_header(name).map(|_| name.clone()));
        self.headers.add(name.clone(), value);
    }

    /// As the module headers-more does, to which `ETag` is a name like any other.
    pub(super) fn edit(&mut self, name: &Bytes, value: Bytes) -> Result<(), BadLength> {
        match self.headers.get(name) {
            _ if single_header(name) != Some("ETag") => return self.set(name.clone(), value),
            _ if value.is_empty() => self.headers.remove(name),
            None => self.add_stray(name, value),
            Some(_) => self.headers.set(name.clone(), value),
        }
        Ok(())
    }

    /// As `set` does, but a path in `Location` goes out as it is.
    pub fn set_literally(&mut self, name: Bytes, value: Bytes) -> Result<(), BadLength> {
        let is_path = value.starts_with(b"/") && name.eq_ignore_ascii_case(b"Location");
        self.set(name, value)?;
        self.own_location.take_if(|_| is_path);
        Ok(())
    }

    pub(super) fn redirect_to(&mut self, url: Bytes) {
        let url = within_line(url);
        self.drop_own_location();
        self.own_location = Some(url.clone());
        self.headers.0.push(("Location".into(), url));
    }

    /// Tells whether there was one.
    pub(super) fn drop_own_location(&mut self) -> bool {
        let Some(own) = self.own_location.take() else { return false };
        let is_it = |(name, value): &(Bytes, Bytes)| name.eq_ignore_ascii_case(b"Location") && *value == own;
        self.headers.0.iter().position(is_it).map(|place| self.headers.0.remove(place)).is_some()
    }

    pub(super) fn set_length(&mut self, length: Option<u64>) {
        if std::mem::take(&mut self.lists_length) {
            self.headers.remove("Content-Length");
        }
        self.length = length;
    }

    pub(super) fn forget_modified(&mut self) {
        if std::mem::take(&mut self.lists_modified) {
            self.headers.remove("Last-Modified");
        }
        self.modified = None;
    }

    /// The body is not the one that its offsets were meant for.
    pub(super) fn forbid_ranges(&mut self) {
        self.allows_ranges = false;
        self.replace_own("Accept-Ranges".into(), None);
    }
}

impl Request {
    /// Gives a response that has no type the one of the path's extension, or else the default.
    pub(super) fn default_type(&self) {
        if self.response.borrow().content_type.is_some() {
            return;
        }
        let (settings, path) = (&self.settings().files, self.path.borrow());
        let mark = path.iter().rposition(|byte| matches!(byte, b'.' | b'/'));
        let extension =
            mark.filter(|&at| at > 0 && path[at] == b'.' && path[at - 1] != b'/').map(|dot| &path[dot + 1..]);
        let known = extension.and_then(|extension| settings.types.get(&extension.to_ascii_lowercase()));
        let chosen = Some(known.unwrap_or(&settings.default_type)).filter(|name| !name.is_empty());
        self.response.borrow_mut().content_type = chosen.map(|name| Bytes::from_static(name));
    }
}
