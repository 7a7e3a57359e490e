//! XML files as trees. Like the game, this checks neither namespaces nor the encoding.

use anyhow::{Result, anyhow, bail, ensure};
use bstr::{BString, ByteSlice};
use moonphase::{IntoLua, Lua, Value};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

const MAX_DEPTH: usize = 100;

#[derive(Debug, Default)]
pub struct Element {
    pub tag: String,
    attributes: Vec<(String, BString)>,
    pub children: Vec<Element>,
    pub text: Vec<u8>,
    /// The line on which its text starts.
    pub line: usize,
}

impl Element {
    fn new(start: &BytesStart, line: usize) -> Result<Element> {
        let mut attributes = Vec::new();
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = attribute.value.to_str().ok().and_then(|text| unescape(text).ok());
            let value = value.map_or_else(|| attribute.value[..].into(), |text| text.as_bytes().into());
            attributes.push((attribute.key.as_ref().to_str_lossy().to_lowercase(), value));
        }
        let tag = start.local_name().as_ref().to_str_lossy().into_owned();
        Ok(Element { tag, attributes, line, ..Element::default() })
    }

    /// Its text as a chunk, with the lines that it has in its file.
    pub fn code(&self) -> Vec<u8> {
        [&b"\n".repeat(self.line - 1), &self.text[..]].concat()
    }

    /// An attribute, by its name in lower case.
    pub fn attribute(&self, name: &str) -> Option<&[u8]> {
        self.attributes.iter().find(|attribute| attribute.0 == name).map(|attribute| &attribute.1[..])
    }
}

/// A list of its children, with the fields `tag`, `attributes`, `line`, and `text` unless that is blank.
impl IntoLua for &Element {
    fn into_lua(self, lua: &Lua) -> moonphase::Result<Value> {
        let (table, attributes) = (lua.create_sequence_from(&self.children)?, lua.create_table()?);
        self.attributes
            .iter()
            .try_for_each(|(name, value)| attributes.set(name, lua.create_string(value)?))?;
        table.set("tag", &self.tag)?;
        table.set("attributes", attributes)?;
        if !self.text.trim_ascii().is_empty() {
            table.set("text", lua.create_string(&self.text)?)?;
        }
        table.set("line", self.line)?;
        Ok(Value::Table(table))
    }
}

/// The root element. An error starts with its line.
pub fn parse(text: &[u8]) -> Result<Element> {
    let mut line = 1;
    read_root(text, &mut line).map_err(|error| anyhow!("{line}: {error}"))
}

fn read_root(text: &[u8], line: &mut usize) -> Result<Element> {
    let mut reader = Reader::from_reader(text);
    (reader.config_mut().expand_empty_elements, reader.config_mut().allow_dangling_amp) = (true, true);
    let mut open = vec![Element::default()];
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event()?;
        let breaks = memchr::memchr_iter(b'\n', &text[start..reader.buffer_position() as usize]).count();
        *line += breaks;
        let innermost = open.len() - 1;
        match event {
            Event::Start(tag) => {
                ensure!(open.len() <= MAX_DEPTH, "elements are nested more than {MAX_DEPTH} deep");
                open.push(Element::new(&tag, *line)?);
            }
            Event::End(_) => match open.pop() {
                Some(root) if innermost == 1 => return Ok(root),
                element => open[innermost - 1].children.extend(element),
            },
            Event::Text(piece) => open[innermost].text.extend(&*piece),
            Event::CData(piece) => open[innermost].text.extend(&*piece),
            Event::GeneralRef(name) => {
                open[innermost].text.extend(unescape(&format!("&{};", name.decode()?))?.bytes())
            }
            // The code around it keeps its lines.
            Event::Comment(_) => open[innermost].text.extend(b"\n".repeat(breaks)),
            Event::Eof if innermost == 0 => bail!("there is no <Ui> element"),
            Event::Eof => bail!("<{}> is not closed", open[innermost].tag),
            _ => {}
        }
    }
}
