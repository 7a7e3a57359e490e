use std::cell::Cell;

use semantics::LuaVersion::{self, V51, V54};
use semantics::Rules;

use super::*;

fn compiled(version: LuaVersion, text: &str) -> Pattern {
    let key = Key { text: text.as_bytes(), hash: 0, caret: Caret::Anchor };
    Pattern::clone(Cache::default().insert(key, &Rules::new(version, false).data, false).unwrap())
}

/// The captures of the first match joined by `|`, or the error's message.
fn first_match(version: LuaVersion, subject: &str, text: &str) -> Option<String> {
    let rules = Rules::new(version, false).data;
    let pattern = compiled(version, text);
    let mut matcher = Matcher::default();
    let found = matcher.find(&pattern, subject.as_bytes(), 0, Free).transpose()?;
    let captures = found.and_then(|whole| {
        let show = |capture| match capture {
            Capture::Text(range) => subject[range].to_owned(),
            Capture::Position(at) => at.to_string(),
        };
        let indices = 0..pattern.capture_count().max(1);
        indices.map(|index| matcher.capture(&pattern, index, &whole).map(show)).collect::<Result<Vec<_>, _>>()
    });
    captures.map_or_else(|error| error.message(&rules), |captures| Some(captures.join("|")))
}

#[test]
fn matches_and_captures() {
    let cases = [
        ("  a b  ", "^%s*(.-)%s*$", Some("a b")),
        ("key = value", "(%w+)%s*=%s*()(%w+)", Some("key|7|value")),
        (" a  b", "^(.-)(%s*)$", Some(" a  b|")),
        ("abab", "a(b)ab()", Some("b|5")),
        ("a/b/c", "[^/]*$", Some("c")),
        ("a b", "%s+$", None),
        ("a/b/c", "(.*)/(.*)", Some("a/b|c")),
        ("f(a(b))c", "%b()", Some("(a(b))")),
        ("THE (quick) fox", "%f[%l]%a+", Some("quick")),
        ("ab=ba", "^(%a+)=%1", None),
        ("aab=ab", "(%a+)=%1", Some("ab")),
        ("ab", "a?ab", Some("ab")),
        ("x]-", "[]-]+", Some("]-")),
        ("a$b", "a$b", Some("a$b")),
        ("ba", "^a", None),
    ];
    for (subject, pattern, expected) in cases {
        assert_eq!(first_match(V54, subject, pattern).as_deref(), expected, "{pattern} on {subject}");
    }
}

#[test]
fn a_search_that_fails_reads_a_leading_repetition_once() {
    let subject = [b'a'; 10_000];
    for text in [".*b", "(.*)/", "(.*)/(.*)", "()(.*)%.lua$", "(.+)/", "(.-)/", "([^\n]*)/", "%a*b"] {
        let read = Cell::new(0);
        let found = Matcher::default().find(&compiled(V54, text), &subject, 0, &read);
        assert!(matches!(found, Ok(None)), "{text}");
        assert_eq!(read.get(), subject.len(), "{text}");
    }
}

#[test]
fn a_flaw_shows_only_when_reached() {
    assert_eq!(first_match(V54, "b", "a["), None);
    assert_eq!(first_match(V54, "a", "a[").unwrap(), "malformed pattern (missing ']')");
    assert_eq!(first_match(V54, "a", "(a").unwrap(), "unfinished capture");
    assert_eq!(first_match(V51, "a", "a\0[").unwrap(), "a");
}

#[test]
fn depth_is_limited_as_the_release_limits_it() {
    let subject = "a".repeat(300_000);
    assert_eq!(first_match(V54, &subject, &"a?".repeat(199)).unwrap().len(), 199);
    assert_eq!(first_match(V54, &subject, &"a?".repeat(200)).unwrap(), "pattern too complex");
    assert_eq!(first_match(V54, &subject, &"b?".repeat(500)).unwrap(), "");
    assert_eq!(first_match(V51, &subject, &"a?".repeat(300_000)).unwrap(), subject);
}

#[test]
fn only_a_required_byte_rules_out_a_prefix() {
    for (text, differs) in [
        ("^ac", true),
        ("^ac+", true),
        ("^abc", true),
        ("^ac?", false),
        ("^a%d", false),
        ("^a)", false),
        ("c", false),
    ] {
        assert_eq!(prefix_differs(text.as_bytes(), b"ab"), differs, "{text}");
    }
}

#[test]
fn plain_search_agrees_with_a_naive_one() {
    let text = b"abaabaaabaaaabaaaaabaaaaaac";
    for start in 0..text.len() {
        for needle in (start + 1..=text.len()).map(|end| &text[start..end]) {
            assert_eq!(
                find_plain(text, needle),
                text.windows(needle.len()).position(|window| window == needle)
            );
        }
    }
    assert_eq!(find_plain(text, b"ad"), None);
}

#[derive(Clone, Copy)]
struct Free;

impl Meter for Free {
    fn pay(self, _: usize) -> Result<(), PatternError> {
        Ok(())
    }
}

/// Counts the bytes that are read.
impl Meter for &Cell<usize> {
    fn pay(self, bytes: usize) -> Result<(), PatternError> {
        self.set(self.get() + bytes);
        Ok(())
    }
}
