//! Places in the source, in a form that outlasts their code, and the list of the reads that have tainted clean code.
//!
//! Invariant: the cache holds only instructions of scripts, and is emptied whenever code may be freed.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Stain, Taint};
use crate::code::{Instr, Pc};
use crate::heap::Gc;
use crate::object::Proto;

const CACHED_SITES: usize = 256;
const MAX_SOURCES: usize = 1 << 16;
const MAX_READS: usize = 1000;
/// Of a variable or a chunk.
const MAX_NAME: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// Counted from 1; 0 if it is not known.
    source: u32,
    line: u32,
}

/// A read by which clean code has become tainted. Places are written as `chunk:line`.
#[derive(Clone, Debug)]
pub struct TaintedRead {
    /// That of the variable.
    pub taint: Taint,
    /// The variable or the field. A key that is no string is in brackets.
    pub name: Vec<u8>,
    /// Where it was read.
    pub read_at: Option<Vec<u8>>,
    /// Where it was written, if it is a field.
    pub written_at: Option<Vec<u8>>,
}

pub struct Sites {
    sources: Vec<Rc<[u8]>>,
    numbers: HashMap<Rc<[u8]>, u32>,
    cache: [(Pc, Site); CACHED_SITES],
    pub reads: Vec<TaintedRead>,
    listed: HashSet<(Taint, Site, Vec<u8>)>,
}

impl Default for Sites {
    fn default() -> Sites {
        Sites {
            sources: Vec::new(),
            numbers: HashMap::default(),
            cache: [(Pc::NULL, Site::default()); _],
            reads: Vec::new(),
            listed: HashSet::default(),
        }
    }
}

#[inline(always)]
fn cache_index(pc: Pc) -> usize {
    pc.address() / size_of::<Instr>() % CACHED_SITES
}

impl Sites {
    #[inline(always)]
    pub fn cached(&self, pc: Pc) -> Option<Site> {
        let (owner, site) = self.cache[cache_index(pc)];
        (owner == pc).then_some(site)
    }

    pub fn of(&mut self, proto: Gc<Proto>, pc: Pc) -> Site {
        let site = self.cached(pc).or_else(|| self.look_up(proto, pc)).unwrap_or_default();
        self.cache[cache_index(pc)] = (pc, site);
        site
    }

    #[inline(never)]
    fn look_up(&mut self, proto: Gc<Proto>, pc: Pc) -> Option<Site> {
        let source = match proto.source() {
            [b'@' | b'=', name @ ..] if name.len() <= MAX_NAME => self.number_of(name),
            text => self.number_of(&frontends::short_source(text, proto.chunk.rules())),
        };
        Some(Site { source: source?, line: proto.line(pc)? })
    }

    fn number_of(&mut self, source: &[u8]) -> Option<u32> {
        self.numbers.get(source).copied().or_else(|| {
            let source = (self.sources.len() < MAX_SOURCES).then(|| Rc::<[u8]>::from(source))?;
            self.sources.push(source.clone());
            self.numbers.insert(source, self.sources.len() as u32);
            Some(self.sources.len() as u32)
        })
    }

    pub fn forget_instructions(&mut self) {
        self.cache.fill((Pc::NULL, Site::default()));
    }

    fn text(&self, site: Site) -> Option<Vec<u8>> {
        let source = &self.sources[site.source.checked_sub(1)? as usize];
        Some([source, format!(":{}", site.line).as_bytes()].concat())
    }

    /// Lists the read at `pc`, unless it is listed or the list is full.
    pub fn log(&mut self, stain: Stain, mut name: Vec<u8>, proto: Gc<Proto>, pc: Pc) {
        name.truncate(MAX_NAME);
        let read = (stain.taint, self.of(proto, pc), name);
        if self.reads.len() < MAX_READS && !self.listed.contains(&read) {
            let (taint, site, name) = read.clone();
            self.reads.push(TaintedRead {
                taint,
                name,
                read_at: self.text(site),
                written_at: self.text(stain.site),
            });
            self.listed.insert(read);
        }
    }
}
