//! Taking profiles. An instruction of a warm function runs `sample` in place of its handler a few times, so the
//! handlers themselves record nothing, and code that never ran is known to be cold.
//!
//! Invariant: taking a sample changes nothing that a script can see. Each object that a site keeps is promoted, and
//! each shape marked, since only a major collection looks at profiles.

use frontends::{Count, Instruction, Operand};

use super::{Parent, Seen, Site};
use crate::cdata::{CData, Class, Nature};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::heap::Gc;
use crate::object::{Closure, Native, Proto, Str};
use crate::ops::{Event, Intrinsic};
use crate::state::Vm;
use crate::table::{DICTIONARY, HOLEY, INT_KEYS, ShapeId, Table};
use crate::value::{SlotRef, Tag, Val};

const FIRST_SAMPLES: u8 = 24;
/// An instruction that calls Lua is counted up to this.
pub(super) const COUNTED_RUNS: u32 = 120;
const LATER_SAMPLES: u8 = 8;
const SAMPLES_AFTER_EXIT: u8 = 4;
/// More receivers or callees than this are not told apart.
const MAX_SEEN: usize = 4;
/// Further arguments of a call are not looked at.
const MAX_ARGUMENTS: usize = 16;

impl Gc<Proto> {
    /// About how much memory its profile takes, with what the compiler works out from the bytecode.
    pub(super) fn profile_bytes(self) -> usize {
        self.compiled().code.len() * (size_of::<Site>() + 128)
    }

    /// Starts the profile, or adds to it.
    pub(super) fn profile(self, vm: &mut Vm) {
        let code = self.lowered();
        if code.heat.sites.is_empty() {
            self.add_code_bytes(vm, self.profile_bytes());
        }
        code.heat
            .sites
            .resize(self.compiled().code.len(), Site { samples_left: FIRST_SAMPLES, ..Site::default() });
        code.heat.sites.iter_mut().for_each(|site| site.samples_left = site.samples_left.max(LATER_SAMPLES));
        code.divert_all(sample);
    }

    pub(super) fn profile_again(self, number: usize) {
        let code = self.lowered();
        let site = &mut code.heat.sites[number];
        site.samples_left = site.samples_left.max(SAMPLES_AFTER_EXIT);
        code.divert(code.pc_of(number), sample);
    }
}

fn sample(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.base, vm.pc) = (base, pc);
    let handler = take_sample(vm);
    handler(vm, pc, base)
}

#[inline(never)]
fn take_sample(vm: &mut Vm) -> Handler {
    let (proto, mut pc) = (vm.base.closure().proto, vm.pc);
    let (number, handler) = (proto.origin(pc), proto.lowered().plain_handler(pc));
    let heat = &mut proto.lowered().heat;
    let site = &mut heat.sites[number];
    heat.warm_size += usize::from(!site.has_run);
    site.runs.set(site.runs.get().saturating_add(1));
    if site.samples_left > 0 {
        site.samples_left -= 1;
        observe(vm, site, proto.decode(number));
    }
    let may_call = site.access.handler
        || !site.classes.is_empty()
        || site.seen.iter().any(|seen| seen.shape == ShapeId::NONE && seen.object.tag != Tag::Native);
    if site.samples_left == 0 && (site.is_frequent() || !may_call) {
        pc.set_handler(handler);
    }
    handler
}

fn observe(vm: &mut Vm, site: &mut Site, instruction: Instruction) {
    let summary = |site: &Site| {
        let of_cdata = (site.classes.len(), site.layouts_revision);
        (site.has_run, site.types, site.access, site.is_megamorphic, site.counts, of_cdata)
    };
    let before = summary(site);
    site.has_run = true;
    Sampler { vm, site }.observe(instruction);
    if site.types.iter().any(|types| types.has(Tag::CData)) {
        site.layouts_revision = vm.layouts.revision;
    }
    site.revision += u32::from(before != summary(site));
}

struct Sampler<'a> {
    vm: &'a mut Vm,
    site: &'a mut Site,
}

impl Sampler<'_> {
    fn register(&self, register: u8) -> Val {
        (self.vm.base + register.into()).get()
    }

    fn upvalue(&self, index: u8) -> Val {
        self.vm.base.closure().upvalue(index.into()).slot.get()
    }

    fn types(&mut self, values: impl IntoIterator<Item = Val>) {
        self.site.types.iter_mut().zip(values).for_each(|(types, value)| types.add(value));
    }

    fn registers(&mut self, first: u8, count: usize) {
        let first = self.vm.base + first.into();
        self.types(first.until(first + count).map(SlotRef::get));
    }

    /// How many values there are from register `first`.
    fn count(&mut self, first: usize, count: Count) -> usize {
        if let Count::Fixed(count) = count {
            return count.into();
        }
        let count = (self.vm.top - (self.vm.base + first)).min(u16::MAX.into()) as u16;
        self.site.counts = Some(
            self.site.counts.map_or((count, count), |(least, most)| (least.min(count), most.max(count))),
        );
        count.into()
    }

    fn observe(&mut self, instruction: Instruction) {
        use Instruction::*;
        let vm = &*self.vm;
        let environment = vm.base.closure().environment.into();
        match instruction {
            GetUpvalue { upvalue, .. } => self.types([self.upvalue(upvalue)]),
            GetGlobal { name, .. } => self.get(environment, Operand::Constant(name)),
            GetUpvalueIndex { upvalue, key, .. } => self.get(self.upvalue(upvalue), key),
            GetIndex { table, key, .. } | Method { object: table, key, .. } => {
                self.get(self.register(table), key)
            }
            SetGlobal { name, src } => self.set(environment, Operand::Constant(name), self.register(src)),
            SetUpvalueIndex { upvalue, key, value } => {
                self.set(self.upvalue(upvalue), key, vm.operand(value))
            }
            SetIndex { table, key, value } => self.set(self.register(table), key, vm.operand(value)),
            Arith { op, lhs, rhs, .. } => self.operands(vm.operand(lhs), vm.operand(rhs), Event::of(op)),
            Compare { op, lhs, rhs, .. } => {
                self.operands(vm.operand(lhs), vm.operand(rhs), Event::of_comparison(op))
            }
            Unary { op, src, .. } => self.operands(self.register(src), self.register(src), Event::of(op)),
            Len { src, .. } => self.operands(self.register(src), self.register(src), Event::Len),
            Test { src, .. } | TestSet { src, .. } => self.registers(src, 1),
            Concat { first, last, .. } => {
                let base = vm.base;
                (first..=last).for_each(|register| self.site.types[0].add((base + register.into()).get()));
            }
            Call { func, args, .. } | TailCall { func, args } => {
                let count = self.count(func as usize + 1, args);
                self.call(func, count);
            }
            IterCall { base, .. } => {
                self.callee(self.register(base), false);
                let control = self.register(base + self.vm.rules.runtime.generic_loop.control());
                self.iteration(self.register(base + 1), control);
            }
            IterPrepare { base, .. } => self.registers(base + 3, 1),
            ForPrepare { base, .. } | ForLoop { base, .. } => self.registers(base, 3),
            Return { first, count } => _ = self.count(first.into(), count),
            SetList { table, count, .. } => {
                let (count, first) = (self.count(table as usize + 1, count), self.vm.base + table.into() + 1);
                first.until(first + count).for_each(|slot| self.site.types[0].add(slot.get()));
            }
            _ => {}
        }
    }

    /// Adds `new` unless it is `known`.
    fn see(&mut self, new: Seen, is_known: impl Fn(&Seen) -> bool) {
        if self.site.is_megamorphic || self.site.seen.iter().any(is_known) {
            return;
        }
        self.site.revision += 1;
        if self.site.seen.len() == MAX_SEEN * if new.shape == ShapeId::NONE { 1 } else { 3 } {
            (self.site.is_megamorphic, self.site.seen) = (true, Vec::new());
            return;
        }
        new.objects().for_each(|object| self.vm.gc.promote(object));
        new.shapes().for_each(|shape| self.vm.shapes.mark(shape));
        self.site.seen.push(new);
    }

    /// How to know `metatable` again. One that only points to a class may well be the object's own.
    fn parent(&self, metatable: Option<Gc<Table>>) -> Parent {
        match (metatable, self.vm.index_table(metatable)) {
            (Some(metatable), Some(class)) if class != metatable && !metatable.is(DICTIONARY) => {
                Parent::Index(metatable.shape, class)
            }
            _ => Parent::Metatable(metatable),
        }
    }

    fn receiver(&mut self, table: Gc<Table>, missed: bool, event: Event) {
        // A store is told apart by the metatable only if it goes to a handler.
        let parent = missed.then(|| match event {
            Event::Index => self.parent(table.metatable),
            _ => Parent::Metatable(table.metatable.filter(|_| !self.vm.lacks(table.metatable, event))),
        });
        let new = Seen {
            shape: table.shape,
            object: if table.shape == ShapeId::DICTIONARY { Val::NIL } else { table.into() },
            parent,
            had_own_shape: table.has_own_shape(),
            ..Seen::NOTHING
        };
        for seen in self.site.seen.iter_mut().filter(|seen| seen.shape == new.shape) {
            if let Some(only) = seen.object.to::<Table>().filter(|&only| only != table) {
                seen.object = Val::NIL;
                // Code is made for just that one if it can be watched.
                self.site.revision += u32::from(only.has_own_shape());
            }
        }
        self.see(new, |seen| (seen.shape, seen.parent) == (new.shape, parent));
    }

    /// Notes where `key` leads in `table`, and returns the raw value there.
    fn lookup(&mut self, table: Gc<Table>, operand: Operand, event: Event) -> Val {
        let key = self.vm.operand(operand);
        let index = key.as_index();
        // Reading beyond the bound would move the reference's limit before its time.
        let direct = index.and_then(|key| table.direct_index(key));
        let is_beyond = direct.is_none() && index.is_some_and(|key| key > 0) && !table.is(HOLEY | INT_KEYS);
        let value = if is_beyond { Val::NIL } else { table.get(&self.vm.shapes, key) };
        let access = &mut self.site.access;
        access.metatable |= table.metatable.is_some();
        access.handler |= value.is_nil() && !self.vm.lacks(table.metatable, event);
        if key.to::<Str>().is_some_and(Gc::is_short) && !matches!(operand, Operand::Register(_)) {
            access.irregular |= event == Event::NewIndex && value.is_nil() && table.has_integer_keys();
            self.receiver(table, value.is_nil(), event);
            return value;
        }
        // The samples of a loop over an array that starts at 0 are likely to miss its first turn.
        let is_zero = index == Some(0) || direct.is_some() && matches!(operand, Operand::Register(_));
        let has_zero = is_zero && !table.get_int(0).is_nil();
        access.zero |= has_zero;
        access.dictionary |= has_zero;
        if direct.is_some() || has_zero {
            access.element |= direct.is_some();
        } else if is_beyond {
            access.beyond = true;
            access.append |= index == Some(i64::from(table.bound) + 1);
        } else {
            access.elsewhere = true;
            *(if table.is(DICTIONARY) { &mut access.dictionary } else { &mut access.shaped }) = true;
        }
        if access.handler && value.is_nil() {
            self.metatable(table.metatable);
        }
        value
    }

    fn cdata(&mut self, object: Val, key: Val) {
        let Some(class) = object.to::<CData>().map(Gc::class) else { return };
        // A struct and a pointer to it have the same fields, and so have arrays and pointers the same elements.
        let part = |class: Class| {
            if key.tag == Tag::Str || class.element == 0 { (class.record, 0) } else { (0, class.element) }
        };
        let classes = &mut self.site.classes;
        match classes.iter().position(|&known| part(known) == part(class)) {
            Some(index) => classes[index] = class,
            None if classes.len() < MAX_SEEN => *classes = [classes, &[class][..]].concat().into(),
            None => self.site.is_megamorphic = true,
        }
    }

    fn get(&mut self, object: Val, operand: Operand) {
        let key = self.vm.operand(operand);
        self.cdata(object, key);
        let value = object.to::<Table>().map(|table| self.lookup(table, operand, Event::Index));
        self.types([object, key].into_iter().chain(value));
        if let Some(name) = key.to::<Str>().filter(|name| name.is_short() && value.is_none_or(Val::is_nil)) {
            let inherited = self.vm.inherited_field(self.vm.metatable(object), name);
            self.site.access.calls |= inherited.is_none();
            if object.tag == Tag::Userdata && inherited.is_some() {
                self.metatable(self.vm.metatable(object));
            }
        } else if value.is_none_or(Val::is_nil) {
            self.site.access.calls |= !self.vm.lacks(self.vm.metatable(object), Event::Index);
        }
    }

    fn set(&mut self, object: Val, key: Operand, value: Val) {
        self.cdata(object, self.vm.operand(key));
        if let Some(table) = object.to::<Table>() {
            let was_nil = self.lookup(table, key, Event::NewIndex).is_nil();
            let name = self
                .vm
                .operand(key)
                .to::<Str>()
                .filter(|name| name.is_short() && !matches!(key, Operand::Register(_)));
            if let Some(name) = name.filter(|_| was_nil && self.vm.orders_strings()) {
                self.site.access.irregular |= table.store_changes_order(self.vm, name, value.is_nil());
            }
        }
        self.types([object, self.vm.operand(key), value]);
    }

    fn operands(&mut self, a: Val, b: Val, event: Event) {
        self.types([a, b]);
        if let Some(cdata) = a.to::<CData>().or(b.to()) {
            self.cdata(cdata.into(), Val::NIL);
            self.site.access.handler |= cdata.class().nature == Nature::Other && event != Event::Eq;
        }
        let Some(table) = a.to::<Table>().or(b.to()) else { return };
        let metatable = table.metatable;
        self.site.access.metatable |=
            [a, b].iter().any(|value| value.to::<Table>().is_some_and(|t| t.metatable.is_some()));
        self.site.access.handler |=
            [a, b].iter().any(|&value| !self.vm.lacks(self.vm.metatable(value), event));
        self.site.access.irregular |= table.is(HOLEY | INT_KEYS);
        if self.site.access.handler {
            self.metatable(metatable);
        }
    }

    fn metatable(&mut self, metatable: Option<Gc<Table>>) {
        let parent = Some(Parent::Metatable(metatable));
        self.see(Seen { parent, ..Seen::NOTHING }, |seen| seen.parent == parent);
    }

    fn call(&mut self, func: u8, count: usize) {
        let callee = self.register(func);
        self.callee(callee, false);
        if count > 0
            && callee.to::<Native>().is_some_and(|native| native.intrinsic == Some(Intrinsic::ProtectedCall))
        {
            let inner = (self.vm.base + func.into() + 1).get();
            self.callee(if inner.is_function() { inner } else { Val::NIL }, true);
        }
        let first = self.vm.base + func.into() + 1;
        for (argument, index) in first.until(first + count.min(MAX_ARGUMENTS)).zip(0..) {
            self.site.types[index.min(2)].add(argument.get());
        }
        if let Some(table) = first.to::<Table>().filter(|_| count > 0 && callee.tag == Tag::Native) {
            self.site.access.metatable |= table.metatable.is_some();
            self.site.access.irregular |= table.is(HOLEY | INT_KEYS);
        }
    }

    fn callee(&mut self, callee: Val, is_protected: bool) {
        let code = |function: Val| match function.to::<Native>() {
            Some(native) => native.body as usize as u64,
            None if let Some(cdata) = function.to::<CData>() => cdata.callee_kind(),
            None => function.to::<Closure>().map_or(0, |closure| closure.proto.address()),
        };
        if let Some(table) = callee.to::<Table>() {
            return self.metatable(table.metatable);
        }
        let object = if callee.is_function() || callee.tag == Tag::CData { callee } else { Val::NIL };
        let is_known = |seen: &Seen| code(seen.object) == code(object) && seen.is_protected == is_protected;
        for seen in self.site.seen.iter_mut().filter(|seen| is_known(seen)) {
            let is_news = seen.object.bits != object.bits && !seen.has_siblings;
            seen.has_siblings |= is_news;
            self.site.revision += u32::from(is_news);
        }
        self.see(Seen { object, is_protected, ..Seen::NOTHING }, is_known);
    }

    fn iteration(&mut self, argument: Val, control: Val) {
        self.types([argument, control]);
        let Some(table) = argument.to::<Table>() else { return };
        let access = &mut self.site.access;
        access.metatable |= table.metatable.is_some();
        access.irregular |= table.is(HOLEY | INT_KEYS);
        let last = if control.is_nil() { Some(0) } else { control.as_index() };
        match last.and_then(|last| table.direct_index(last.wrapping_add(1))) {
            Some(index) => {
                access.element = true;
                self.site.types[2].add(table.element(index));
            }
            None => access.handler |= !self.vm.lacks(table.metatable, Event::Index),
        }
    }
}
