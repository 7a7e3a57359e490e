//! Locations, and the choice of one for a URI.

use bytes::Bytes;

use super::syntax::{Directive, Parsed};
use super::{Code, Loader, Root, Settings, Step, Template};
use crate::foreign::regex::Regex;
use crate::http::Upstream;

pub enum Pattern {
    Exact(Bytes),
    Prefix { start: Bytes, skips_regexes: bool },
    Regex(Regex, Bytes),
    Named(Bytes),
}

impl Pattern {
    /// As it is written, without its modifier.
    fn text(&self) -> &Bytes {
        let (Pattern::Exact(text)
        | Pattern::Prefix { start: text, .. }
        | Pattern::Regex(_, text)
        | Pattern::Named(text)) = self;
        text
    }

    /// Refuses a location inside this one that no request could reach.
    fn check_nested(&self, inner: &Pattern, it: &Directive) -> Parsed<()> {
        let problem = match (self, inner) {
            (Pattern::Exact(_), _) => "cannot be inside the exact location",
            (Pattern::Named(_), _) => "cannot be inside the named location",
            (_, Pattern::Named(_)) => "is named, and so cannot be inside the location",
            (_, Pattern::Regex(..)) => return Ok(()),
            _ if inner.text().starts_with(self.text()) => return Ok(()),
            _ => "is outside location",
        };
        let [inner, outer] = [inner, self].map(|pattern| String::from_utf8_lossy(pattern.text()));
        Err(it.error(format!("location \"{inner}\" {problem} \"{outer}\"")))
    }
}

pub enum Content {
    Files,
    Lua(&'static Code),
    Echo(Vec<Echo>),
    Proxy(Template),
}

pub enum Echo {
    Text(Template),
    Location(Template),
}

/// A server is also one, for the requests that none of its own matches.
pub struct Location {
    pub pattern: Pattern,
    pub settings: Settings,
    pub steps: Vec<Step>,
    pub content: Content,
    pub nested: Vec<Location>,
}

impl Location {
    /// An exact match; else the first regular expression, from the innermost level out; else the longest prefix.
    pub fn find<E>(&self, uri: &[u8], matches: &impl Fn(&Regex) -> Result<bool, E>) -> Result<&Location, E> {
        Ok(self.search(uri, matches)?.0)
    }

    /// Also tells whether the choice is final.
    fn search<E>(
        &self,
        uri: &[u8],
        matches: &impl Fn(&Regex) -> Result<bool, E>,
    ) -> Result<(&Location, bool), E> {
        let (mut longest, mut best, mut tries_regexes) = (None, self, true);
        for location in &self.nested {
            match &location.pattern {
                Pattern::Exact(path) if path == uri => return Ok((location, true)),
                Pattern::Prefix { start, skips_regexes }
                    if uri.starts_with(start) && Some(start.len()) > longest =>
                {
                    (longest, best, tries_regexes) = (Some(start.len()), location, !skips_regexes);
                }
                _ => {}
            }
        }
        let found = if longest.is_some() { best.search(uri, matches)? } else { (self, false) };
        if found.1 || !tries_regexes {
            return Ok(found);
        }
        for location in &self.nested {
            if let Pattern::Regex(regex, _) = &location.pattern
                && matches(regex)?
            {
                return Ok((location.find(uri, matches)?, true));
            }
        }
        Ok(found)
    }

    /// The proxying location that `uri` names but for its last slash, unless another names `uri` itself.
    pub fn proxied_folder(&self, uri: &[u8]) -> Option<&Location> {
        let is_folder = |location: &&Location| {
            matches!(location.content, Content::Proxy(_))
                && location.path().and_then(|path| path.strip_suffix(b"/")) == Some(uri)
        };
        self.nested
            .iter()
            .find(is_folder)
            .filter(|_| self.nested.iter().all(|other| other.path() != Some(uri)))
    }

    /// What a URI must be, or start with.
    pub fn path(&self) -> Option<&[u8]> {
        if let Pattern::Exact(path) | Pattern::Prefix { start: path, .. } = &self.pattern {
            Some(path)
        } else {
            None
        }
    }

    pub fn named(&self, name: &[u8]) -> Option<&Location> {
        self.nested.iter().find(|location| matches!(&location.pattern, Pattern::Named(own) if own == name))
    }

    fn repeats(&self, other: &Location) -> bool {
        match (&self.pattern, &other.pattern) {
            (Pattern::Exact(one), Pattern::Exact(other))
            | (Pattern::Prefix { start: one, .. }, Pattern::Prefix { start: other, .. }) => one == other,
            _ => false,
        }
    }
}

impl Loader {
    /// `own` takes the directives that are particular to the kind of block.
    pub(super) fn scope(
        &mut self,
        pattern: Pattern,
        block: &[Directive],
        outer: &Settings,
        mut own: impl FnMut(&mut Loader, &mut Location, &Directive) -> Parsed<()>,
    ) -> Parsed<Location> {
        let (settings, steps, nested) = (outer.inherit(block), Vec::new(), Vec::new());
        let mut scope = Location { pattern, settings, steps, content: Content::Files, nested };
        for it in block.iter().filter(|it| it.name != "location") {
            if let Some(step) = self.step(it)? {
                scope.steps.push(step);
            } else if !scope.settings.apply(it, self)? {
                own(self, &mut scope, it)?;
            }
        }
        for it in block.iter().filter(|it| it.name == "location") {
            let pattern = self.pattern(it)?;
            let location =
                self.scope(pattern, it.children()?, &scope.settings, Loader::location_directive)?;
            let inner = it.children()?.iter().filter(|it| it.name == "location");
            for (it, nested) in inner.zip(&location.nested) {
                location.pattern.check_nested(&nested.pattern, it)?;
            }
            if scope.nested.iter().any(|other| other.repeats(&location)) {
                return Err(it.error("duplicate location"));
            }
            scope.nested.push(location);
        }
        Ok(scope)
    }

    fn pattern(&mut self, it: &Directive) -> Parsed<Pattern> {
        let (modifier, path) = match &it.args[..] {
            [modifier, path] => (&modifier[..], path.clone()),
            [word] => {
                let modifier =
                    ["=", "~*", "~", "^~"].into_iter().find(|mark| word.starts_with(mark.as_bytes()));
                let modifier = modifier.unwrap_or_default();
                (modifier.as_bytes(), word.slice(modifier.len()..))
            }
            _ => return Err(it.miscounted()),
        };
        Ok(match modifier {
            b"" if path.starts_with(b"@") => Pattern::Named(path),
            b"" | b"^~" => Pattern::Prefix { start: path, skips_regexes: !modifier.is_empty() },
            b"=" => Pattern::Exact(path),
            b"~" | b"~*" => Pattern::Regex(self.regex(it, &path, modifier == b"~*")?, path),
            other => return Err(it.invalid(other)),
        })
    }

    fn location_directive(&mut self, location: &mut Location, it: &Directive) -> Parsed<()> {
        match (super::handler_name(it).unwrap_or(&it.name), &mut location.content) {
            ("internal", _) => location.settings.is_internal = true,
            ("alias", _) if matches!(location.pattern, Pattern::Named(_)) => {
                return Err(it.error("the \"alias\" directive cannot be used inside a named location"));
            }
            ("alias", _) => {
                let len = location.path().map(<[u8]>::len);
                location.settings.root = Root::Alias(self.root(it)?, len);
            }
            ("content_by_lua", content @ Content::Files) => {
                *content = Content::Lua(self.code(it, it.one()?)?)
            }
            ("proxy_pass", Content::Files) => location.content = self.proxy(it, location.path().is_some())?,
            ("echo" | "echo_location", content @ Content::Files) => {
                *content = Content::Echo(vec![self.echo(it)?])
            }
            ("echo" | "echo_location", Content::Echo(list)) => list.push(self.echo(it)?),
            ("content_by_lua" | "proxy_pass" | "echo" | "echo_location", _) => {
                return Err(it.error("the location already has a content handler"));
            }
            _ => return Err(it.unsupported()),
        }
        Ok(())
    }

    /// A path in the URL replaces the location's, so the location must have one.
    fn proxy(&mut self, it: &Directive, has_path: bool) -> Parsed<Content> {
        let url = it.one()?;
        if !url.starts_with(b"$") && !super::steps::is_url(url) {
            return Err(it.error("invalid URL prefix"));
        }
        let template = self.template(it, url)?;
        if template.variables().next().is_none() {
            let upstream = Upstream::parse(url).ok_or_else(|| it.invalid(url))?;
            if !has_path && !upstream.path.is_empty() {
                return Err(it.error(
                    "\"proxy_pass\" cannot have a URI part in a named location, or one given by a regular expression",
                ));
            } else if !upstream.peer.is_known() {
                return Err(it.error(format!("host not found in upstream \"{}\"", upstream.peer)));
            }
        }
        Ok(Content::Proxy(template))
    }

    fn echo(&mut self, it: &Directive) -> Parsed<Echo> {
        if it.name == "echo_location" {
            return self.template(it, &it.args.join(&b'?').into()).map(Echo::Location);
        }
        let (words, end) = match &it.args[..] {
            [option, words @ ..] if option == "-n" => (words, &b""[..]),
            words => (words, &b"\n"[..]),
        };
        self.template(it, &[&words.join(&b' '), end].concat().into()).map(Echo::Text)
    }
}
