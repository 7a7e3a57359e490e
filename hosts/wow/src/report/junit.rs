//! The report as JUnit's XML, which CI services show. Each add-on is a case, and so is each test.

use std::collections::BTreeMap;
use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Report;

const SUITE: &str = "moonphase wow";

struct Case {
    class: &'static str,
    name: String,
    /// The first line of each, and all its lines.
    failures: Vec<(String, String)>,
}

/// XML has no way to write most control characters.
fn writable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{FFFE}' | '\u{FFFF}'),
        "\u{FFFD}",
    )
}

impl Report {
    fn cases(&self) -> Vec<Case> {
        let mut by_addon = BTreeMap::from_iter(self.addons.iter().map(|name| (&**name, Vec::new())));
        for error in &self.errors {
            let lines = [std::slice::from_ref(&error.message), &error.stack].concat().join("\n");
            by_addon
                .entry(error.addon.as_deref().unwrap_or("session"))
                .or_default()
                .push((error.message.clone(), lines));
        }
        let addons = by_addon.into_iter().map(|(name, failures)| Case {
            class: "add-ons",
            name: name.into(),
            failures,
        });
        let tests = self.tests.iter().map(|test| Case {
            class: "tests",
            name: test.name.clone(),
            failures: test.failure.iter().map(|message| (message.clone(), message.clone())).collect(),
        });
        addons.chain(tests).collect()
    }

    /// One suite.
    pub fn to_junit(&self) -> String {
        let cases = self.cases();
        let failed = cases.iter().filter(|case| !case.failures.is_empty()).count();
        let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
        let write_case = |writer: &mut Writer<_>, case: &Case| -> io::Result<()> {
            let element = writer
                .create_element("testcase")
                .with_attributes([("classname", case.class), ("name", &writable(&case.name))]);
            let Some((message, _)) = case.failures.first() else { return element.write_empty().map(drop) };
            let details = Vec::from_iter(case.failures.iter().map(|(_, lines)| writable(lines))).join("\n\n");
            element
                .write_inner_content(|writer| {
                    let failure =
                        writer.create_element("failure").with_attribute(("message", &*writable(message)));
                    failure.write_text_content(BytesText::new(&details)).map(drop)
                })
                .map(drop)
        };
        let written =
            writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None))).and_then(|()| {
                let counts = [cases.len(), failed].map(|count| count.to_string());
                let suite = writer.create_element("testsuite").with_attributes([
                    ("name", SUITE),
                    ("tests", &counts[0]),
                    ("failures", &counts[1]),
                ]);
                suite
                    .write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, case)))
                    .map(drop)
            });
        written.expect("a vector takes all that it is given");
        String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
    }

    /// Whether `to_junit` has written this.
    pub fn is_junit(text: &[u8]) -> bool {
        memchr::memmem::find(text, format!("<testsuite name=\"{SUITE}\"").as_bytes()).is_some()
    }
}
