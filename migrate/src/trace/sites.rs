//! The places at which the tracer watches, and what it has reported of each.

use std::path::PathBuf;

use frontends::{Chunk, Constant, Instruction, Operand, Proto};
use semantics::number::{ArithOp, Number};
use vm::{Flow, Lua, Probe, Trigger, Value};

use super::coverage::line_starts;
use super::{Mode, Record, Sighting, Tracer};
use crate::Rule;
use crate::finding::{Cause, Certainty, Difference, Remedy, chunk_label};
use crate::pair::{NameId, differs};

/// Where a chunk is from.
pub(super) enum Source {
    /// With the lines that have run since they were last written.
    File(PathBuf, Vec<u32>),
    /// The call of `load` at this site.
    Loaded(usize),
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Watch {
    Line,
    Depth,
    Instruction(Instruction),
    /// An instruction that reads a key under which some library has a removed name. The key's string is at this address.
    Read(Instruction, usize),
}

pub(super) struct Site {
    pub source: usize,
    pub line: u32,
    function: u32,
    number: u32,
    pub watch: Watch,
    /// The instruction after a call.
    pub next: Instruction,
    /// Its operands, where they are constants.
    pub constants: [Option<Literal>; 2],
    pub hits: u64,
    /// The operands that have been integers, by bit.
    pub integers: u64,
    /// The library function that it last called, by address.
    pub callee: (usize, Option<NameId>),
    /// The one whose call was last judged, which `pcall` may have made.
    pub judged: Option<NameId>,
    /// The addresses of those that its operands last had.
    pub metatables: [usize; 2],
    pub reported: Vec<Sighting>,
}

pub(super) enum Literal {
    Number(Number),
    Str(Box<[u8]>),
    Other,
}

fn literal(chunk: &Chunk, proto: &Proto, operand: Operand) -> Option<Literal> {
    Some(match operand {
        Operand::Register(_) => return None,
        Operand::Int(value) => Literal::Number(Number::Int(value.into())),
        Operand::Float(value) => Literal::Number(Number::Float(value.into())),
        Operand::Constant(index) => match proto.constants[index as usize] {
            Constant::Str(id) => Literal::Str(chunk.string(id).into()),
            other => other.number().map_or(Literal::Other, Literal::Number),
        },
    })
}

impl Site {
    /// For checks that cost more than the instruction: the first hits, and then ever fewer.
    pub fn is_sampled(&self) -> bool {
        self.hits <= 4 || self.hits.is_power_of_two()
    }

    pub fn is_settled(&self, rule: Rule) -> bool {
        self.reported
            .iter()
            .any(|seen| seen.difference.rule == rule && seen.difference.certainty >= Certainty::Likely)
    }

    pub fn has_reported(&self, rule: Rule, operand: usize) -> bool {
        self.reported
            .iter()
            .any(|seen| (seen.difference.rule, seen.difference.operand) == (rule, Some(operand)))
    }
}

impl Tracer {
    pub(super) fn source_number(&mut self, chunk_name: &[u8]) -> usize {
        if let Some(&number) = self.source_numbers.get(chunk_name) {
            return number;
        }
        let path = chunk_name
            .strip_prefix(b"@")
            .and_then(|path| std::fs::canonicalize(stdlib::sys::os_text(path)).ok());
        self.sources.push(path.map_or(Source::Unknown, |path| Source::File(path, Vec::new())));
        self.source_numbers.insert(chunk_name.into(), self.sources.len() - 1);
        self.sources.len() - 1
    }

    pub(super) fn choose(&mut self, lua: &Lua, chunk: &Chunk, function: u32) -> Vec<Probe> {
        let proto = &chunk.protos[function as usize];
        let source = self.source_number(proto.source.map_or(b"", |name| chunk.string(name)));
        let is_file = matches!(self.sources[source], Source::File(..));
        let mut starts =
            (if is_file { line_starts(chunk, proto) } else { Vec::new() }).into_iter().peekable();
        let limit =
            self.pair.new.runtime.call_depth_limit.filter(|_| differs!(self.pair, runtime.call_depth_limit));
        // A frame takes at least two slots.
        let mut depth = limit.map(|limit| Trigger::DeepFrame(2 * limit as u32));
        let (mut probes, mut lines) = (Vec::new(), proto.lines());
        for number in 0..proto.code.len() {
            let (instruction, line) = (chunk.decode(proto, number), lines.next().unwrap_or(0));
            if matches!(instruction, Instruction::Call { .. } | Instruction::TailCall { .. })
                && differs!(self.pair, runtime.yield_crosses_calls)
            {
                self.calls.insert((source, function, number as u32));
            }
            let (operands, key) = match instruction {
                Instruction::Arith { lhs, rhs, .. } => ([Some(lhs), Some(rhs)], None),
                Instruction::GetGlobal { name, .. } => ([None; 2], Some(Operand::Constant(name))),
                Instruction::GetIndex { key, .. }
                | Instruction::GetUpvalueIndex { key, .. }
                | Instruction::Method { key, .. } => ([None; 2], Some(key)),
                _ => ([None; 2], None),
            };
            let key = key.and_then(|key| match literal(chunk, proto, key)? {
                Literal::Str(text) => {
                    Value::from(lua.string(text).ok()?).address().filter(|key| self.removed.contains_key(key))
                }
                _ => None,
            });
            let starts_line = starts.next_if(|&(start, _)| start == number).is_some();
            let watches = [
                starts_line.then_some((Watch::Line, Trigger::Always)),
                depth.take_if(|_| starts_line).map(|trigger| (Watch::Depth, trigger)),
                key.map(|key| (Watch::Read(instruction, key), Trigger::Always)),
                self.trigger(instruction).map(|trigger| (Watch::Instruction(instruction), trigger)),
            ];
            for (watch, trigger) in watches.into_iter().flatten() {
                probes.push(Probe { instruction: number, trigger, number: self.sites.len() as u32 });
                self.sites.push(Site {
                    source,
                    line,
                    function,
                    number: number as u32,
                    watch,
                    next: if matches!(instruction, Instruction::Call { .. }) {
                        chunk.decode(proto, number + 1)
                    } else {
                        Instruction::Extra
                    },
                    constants: operands.map(|operand| literal(chunk, proto, operand?)),
                    hits: 0,
                    integers: 0,
                    callee: (0, None),
                    judged: None,
                    metatables: [0; 2],
                    reported: Vec::new(),
                });
            }
        }
        probes
    }

    /// When an instruction could show a difference of this pair, if ever.
    fn trigger(&self, instruction: Instruction) -> Option<Trigger> {
        use Instruction::*;
        let pair = self.pair;
        let numbers_differ =
            differs!(pair, number.integers) || differs!(pair, runtime.operators_coerce_strings);
        let (is_watched, trigger) = match instruction {
            Call { .. } | TailCall { .. } => (true, Trigger::Unusual),
            Len { .. } => {
                (differs!(pair, runtime.table_len_metamethod) || pair.moves_borders(), Trigger::Unusual)
            }
            Arith { .. } | Unary { op: ArithOp::Unm, .. } => (numbers_differ, Trigger::Unusual),
            Compare { lhs: Operand::Register(_), rhs: Operand::Register(_), .. } => (true, Trigger::Unusual),
            Compare { op, .. } => (
                op != frontends::Comparison::Eq && differs!(pair, runtime.order_needs_same_handler),
                Trigger::Unusual,
            ),
            GetIndex { key: Operand::Register(_), .. } => (!self.removed.is_empty(), Trigger::Unusual),
            Concat { .. } => (pair.changes_number_text(), Trigger::Always),
            ForPrepare { .. } => {
                (differs!(pair, runtime.numeric_loop) || differs!(pair, number.integers), Trigger::Always)
            }
            IterCall { .. } => (matches!(self.mode, Mode::Shuffle { .. }), Trigger::Always),
            _ => return None,
        };
        is_watched.then_some(trigger)
    }

    #[inline]
    pub(super) fn fire(&mut self, lua: &Lua, at: usize) -> vm::Result<Flow> {
        use Instruction::*;
        let site = &mut self.sites[at];
        site.hits += 1;
        Ok(match site.watch {
            Watch::Instruction(Call { func, results, .. }) => {
                return self.call(lua, at, usize::from(func) + 1, Some(results));
            }
            Watch::Instruction(TailCall { func, .. }) => {
                return self.call(lua, at, usize::from(func) + 1, None);
            }
            Watch::Instruction(IterCall { base, .. }) => return self.shuffle(lua, at, usize::from(base) + 1),
            Watch::Instruction(instruction) => self.operator(lua, at, instruction),
            Watch::Read(instruction, key) => self.constant_read(lua, at, instruction, key),
            Watch::Depth => self.depth(lua, at),
            Watch::Line => {
                let source = site.source;
                if let Source::File(_, lines) = &mut self.sources[source] {
                    lines.push(site.line);
                }
                self.note_preloaded(lua, source);
                Flow::Retire
            }
        })
    }

    pub(super) fn report(&mut self, at: usize, difference: Difference) {
        self.report_with(at, difference, |_| ());
    }

    /// Reports a difference at a site, unless one of its kind has been.
    #[cold]
    pub(super) fn report_with(
        &mut self,
        at: usize,
        difference: Difference,
        amend: impl FnOnce(&mut Sighting),
    ) {
        let site = &mut self.sites[at];
        if site.reported.iter().any(|seen| {
            seen.difference.kind() == difference.kind()
                && (difference.operand.is_some() || seen.difference.remedy == difference.remedy)
        }) {
            return;
        }
        let instruction = Some((site.function, site.number));
        let callee = site.judged.map_or(String::new(), |name| self.pair[name].path.clone());
        let mut sighting = Sighting { instruction, callee, ..Sighting::on_line(site.line, difference) };
        amend(&mut sighting);
        site.reported.push(sighting.clone());
        let source = site.source;
        self.emit(source, sighting);
    }

    pub(super) fn emit(&mut self, source: usize, sighting: Sighting) {
        match self.sources[source] {
            Source::File(ref path, _) => {
                self.write_sighting(&path.clone(), &std::fs::read(path).unwrap_or_default(), sighting)
            }
            // A chunk may load another under its own name.
            Source::Loaded(at) if self.sites[at].source != source => {
                let Difference { rule, behaviour: [old, new], certainty, .. } = sighting.difference;
                let name = self.loaded_names.get(&source).map(Vec::as_slice);
                let old = format!("at line {} of {} ({rule}): {old}", sighting.line, chunk_label(name));
                let cause = Some(Cause::new(rule, None, name));
                let difference =
                    Difference { certainty, cause, ..Difference::certain(Rule::LoadedCode, old, new) };
                self.report_with(at, difference, |outer| outer.message = sighting.message);
            }
            _ => {}
        }
    }

    /// The new version cannot tell a float from an integer, so the text of an operand that is both has no remedy.
    #[inline]
    pub(super) fn note_integer(&mut self, at: usize, operand: usize) {
        let site = &mut self.sites[at];
        site.integers |= 1 << (operand % 64);
        let is_float_text = |seen: &&mut Sighting| {
            seen.difference.operand == Some(operand) && seen.difference.remedy == Remedy::wrap("float_text")
        };
        if let Some(seen) = site.reported.iter_mut().find(is_float_text) {
            seen.difference.remedy = Remedy::None;
            let (source, sighting) = (site.source, seen.clone());
            self.emit(source, sighting);
        }
    }

    /// Writes which lines have run. The program may be about to end.
    pub(super) fn write_coverage(&mut self) {
        for number in 0..self.sources.len() {
            if let Source::File(path, lines) = &mut self.sources[number] {
                let record = Record::Lines(path.clone(), std::mem::take(lines));
                self.write(&record);
            }
        }
    }
}
