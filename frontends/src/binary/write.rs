//! Writing binary chunks, as the references do on a 64-bit little-endian machine.

use hashbrown::HashMap;
use semantics::LuaVersion::{self, V51, V52, V53, V54, V55};

use super::{
    CANARY, SAMPLE_FLOAT, SAMPLE_INSTRUCTION, SAMPLE_INT, SIGNATURE, Section, inherits_source, sections, tag,
    vararg_flags, version_byte,
};
use crate::strings::MAX_SHORT_LEN;
use crate::{Chunk, Constant, Proto, StringId};

/// The binary chunk of function number `proto`, without debug information if `strip`.
pub fn dump(chunk: &Chunk, proto: u32, strip: bool) -> Vec<u8> {
    let proto = &chunk.protos[proto as usize];
    let mut writer =
        Writer { chunk, version: chunk.version, strip, out: Vec::new(), written: HashMap::default() };
    writer.header();
    if chunk.version >= V53 {
        writer.out.push(proto.upvalues.len() as u8);
    }
    writer.function(proto, None);
    writer.out
}

struct Writer<'a> {
    chunk: &'a Chunk,
    version: LuaVersion,
    strip: bool,
    out: Vec<u8>,
    /// The numbers, from 1, by which 5.5 refers back to strings.
    written: HashMap<StringId, u32, foldhash::fast::RandomState>,
}

impl Writer<'_> {
    fn put(&mut self, parts: &[&[u8]]) {
        parts.iter().for_each(|part| self.out.extend_from_slice(part));
    }

    fn header(&mut self) {
        self.put(&[SIGNATURE, &[version_byte(self.version), 0]]);
        let samples = [SAMPLE_INT.to_le_bytes(), SAMPLE_FLOAT.to_le_bytes()];
        match self.version {
            V51 => self.put(&[&[1, 4, 8, 4, 8, 0]]),
            V52 => self.put(&[&[1, 4, 8, 4, 8, 0], CANARY]),
            V53 => self.put(&[CANARY, &[4, 8, 4, 8, 8], samples.as_flattened()]),
            V54 => self.put(&[CANARY, &[4, 8, 8], samples.as_flattened()]),
            V55 => {
                let (int, float) = ((-SAMPLE_INT).to_le_bytes(), (-SAMPLE_FLOAT).to_le_bytes());
                self.put(&[
                    CANARY,
                    &[4],
                    &int[..4],
                    &[4],
                    &SAMPLE_INSTRUCTION.to_le_bytes(),
                    &[8],
                    &int,
                    &[8],
                    &float,
                ]);
            }
        }
    }

    /// Seven bits a byte, highest first. The top bit marks the last byte in 5.4, and all others in 5.5.
    fn varint(&mut self, value: u64) {
        for group in (0..=value.checked_ilog2().unwrap_or(0) / 7).rev() {
            let is_marked = (group == 0) == (self.version == V54);
            self.out.push((value >> (7 * group)) as u8 & 0x7F | u8::from(is_marked) << 7);
        }
    }

    fn int(&mut self, value: u32) {
        if self.version >= V54 { self.varint(value.into()) } else { self.out.extend(value.to_le_bytes()) }
    }

    fn align(&mut self) {
        if self.version == V55 {
            self.out.resize(self.out.len().next_multiple_of(4), 0);
        }
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.int(items.len() as u32);
        items.iter().for_each(|item| write(self, item));
    }

    fn string(&mut self, id: Option<StringId>) {
        if self.version == V55 {
            let next = self.written.len() as u32 + 1;
            let number = id.map_or(0, |id| *self.written.entry(id).or_insert(next));
            if number != next {
                self.varint(0);
                return self.varint(number.into());
            }
        }
        let text = id.map(|id| self.chunk.string(id));
        let size = text.map_or(0, |text| text.len() as u64 + 1);
        match self.version {
            V51 | V52 => self.put(&[&size.to_le_bytes()]),
            V53 if size < 0xFF => self.out.push(size as u8),
            V53 => self.put(&[&[0xFF], &size.to_le_bytes()]),
            V54 | V55 => self.varint(size),
        }
        if let Some(text) = text {
            self.put(&[text, if matches!(self.version, V53 | V54) { b"" } else { b"\0" }]);
        }
    }

    fn function(&mut self, proto: &Proto, parent_source: Option<StringId>) {
        for section in sections(self.version) {
            match section {
                Section::Source => {
                    let is_implied = inherits_source(self.version) && proto.source == parent_source;
                    self.string(proto.source.filter(|_| !self.strip && !is_implied));
                }
                Section::Summary => self.summary(proto),
                Section::Code => {
                    self.int(proto.code.len() as u32);
                    self.align();
                    self.out.extend(proto.code.iter().flat_map(|word| word.to_le_bytes()));
                }
                Section::Constants => self.list(&proto.constants, |w, &constant| w.constant(constant)),
                Section::Upvalues => self.list(&proto.upvalues, |w, upvalue| {
                    let fields = [upvalue.in_stack.into(), upvalue.index, upvalue.kind];
                    w.put(&[&fields[..if w.version >= V54 { 3 } else { 2 }]]);
                }),
                Section::Children => {
                    self.list(&proto.children, |w, &child| {
                        w.function(&w.chunk.protos[child as usize], proto.source)
                    });
                }
                Section::Debug if self.strip => self.debug(&Proto::default()),
                Section::Debug => self.debug(proto),
            }
        }
    }

    fn summary(&mut self, proto: &Proto) {
        self.int(proto.line_defined);
        self.int(proto.last_line_defined);
        if self.version == V51 {
            self.out.push(proto.upvalues.len() as u8);
        }
        let flags =
            vararg_flags(self.version).iter().find(|row| row.0 == proto.varargs).map_or(0, |row| row.1);
        self.put(&[&[proto.params, flags, proto.frame_size]]);
    }

    fn constant(&mut self, constant: Constant) {
        let (int_tag, float_tag) = if self.version >= V54 {
            (tag::NUMBER, tag::OTHER_NUMBER)
        } else {
            (tag::OTHER_NUMBER, tag::NUMBER)
        };
        match constant {
            Constant::Nil => self.out.push(tag::NIL),
            Constant::Bool(value) if self.version >= V54 => {
                self.out.push(if value { tag::TRUE } else { tag::BOOL })
            }
            Constant::Bool(value) => self.put(&[&[tag::BOOL, value.into()]]),
            Constant::Float(value) => self.put(&[&[float_tag], &value.to_le_bytes()]),
            Constant::Int(value) if self.version == V55 => {
                self.out.push(int_tag);
                self.varint((value << 1 ^ value >> 63) as u64);
            }
            Constant::Int(value) => self.put(&[&[int_tag], &value.to_le_bytes()]),
            Constant::Str(id) => {
                let is_long = self.version >= V53 && self.chunk.string(id).len() > MAX_SHORT_LEN;
                self.out.push(if is_long { tag::LONG_STRING } else { tag::STRING });
                self.string(Some(id));
            }
        }
    }

    fn debug(&mut self, proto: &Proto) {
        let (deltas, anchors) = (&proto.lines.deltas, &proto.lines.anchors);
        self.int(deltas.len() as u32);
        if self.version < V54 {
            proto.lines().for_each(|line| self.int(line));
        } else {
            self.out.extend(deltas.iter().map(|&delta| delta as u8));
            self.int(anchors.len() as u32);
            for number in anchors.iter().flat_map(|anchor| [anchor.pc, anchor.line]) {
                self.align();
                if self.version == V54 { self.int(number) } else { self.out.extend(number.to_le_bytes()) }
            }
        }
        self.list(&proto.locals, |w, local| {
            w.string(Some(local.name));
            w.int(local.start);
            w.int(local.end);
        });
        // Only 5.1 remembers that the names were stripped; the others write empty ones.
        let is_nameless = self.version == V51 && proto.upvalues.iter().all(|upvalue| upvalue.name.is_none());
        self.list(if is_nameless { &[] } else { &proto.upvalues }, |w, upvalue| w.string(upvalue.name));
    }
}
