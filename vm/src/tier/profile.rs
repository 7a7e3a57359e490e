//! Profiles. An instruction of a warm function runs `sample` in place of its handler the first few times, so
//! the handlers themselves record nothing, and code that never ran is known to be cold.

use frontends::{Count, Instruction, Operand};

use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::heap::Gc;
use crate::object::{Closure, Native, Proto, Str};
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{DICTIONARY, HOLEY, INT_KEYS, ShapeId, Table};
use crate::value::{SlotRef, Tag, Val, small_whole};

const FIRST_SAMPLES: u8 = 24;
const LATER_SAMPLES: u8 = 8;
const SAMPLES_AFTER_EXIT: u8 = 4;
/// More receivers or callees than this are not told apart.
const MAX_SEEN: usize = 4;

/// A set of types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u16);

impl Types {
    /// A float that is not a small whole number.
    const FRACTION: u16 = 1 << 14;
    const LONG_STRING: u16 = 1 << 15;
    const TAGS: u16 = Types::FRACTION - 1;

    pub fn of(value: Val) -> Types {
        let mut types = Types::default();
        types.add(value);
        types
    }

    /// What is to be expected of a value that is known to have `tag`.
    pub fn narrowed_to(self, tag: Tag) -> Types {
        let details = match tag {
            Tag::Float => Types::FRACTION,
            Tag::Str => Types::LONG_STRING,
            _ => 0,
        };
        Types(self.0 & details | 1 << tag as u16)
    }

    pub fn without(self, tag: Tag) -> Types {
        Types(self.0 & !(1 << tag as u16))
    }

    pub fn tags(self) -> impl Iterator<Item = Tag> {
        (0..=Tag::Thread as u8).filter_map(Tag::from_repr).filter(move |&tag| self.has(tag))
    }

    fn add(&mut self, value: Val) {
        self.0 |= 1 << value.tag as u16;
        let is_whole = |bits| small_whole(f64::from_bits(bits)).is_some_and(|n| (n as f64).to_bits() == bits);
        if value.tag == Tag::Float && !is_whole(value.bits) {
            self.0 |= Types::FRACTION;
        }
        if value.to::<Str>().is_some_and(|string| !string.is_short()) {
            self.0 |= Types::LONG_STRING;
        }
    }

    pub fn has(self, tag: Tag) -> bool {
        self.0 & 1 << tag as u16 != 0
    }

    /// The one tag in the set.
    pub fn only(self) -> Option<Tag> {
        let tags = self.0 & Types::TAGS;
        tags.is_power_of_two().then(|| Tag::from_repr(tags.ilog2() as u8))?
    }

    /// Whether the set is not empty, and has no tag but these.
    pub fn is_within(self, tags: &[Tag]) -> bool {
        self.0 != 0 && tags.iter().fold(self.0 & Types::TAGS, |rest, &tag| rest & !(1 << tag as u16)) == 0
    }

    pub fn has_fraction(self) -> bool {
        self.0 & Types::FRACTION != 0
    }

    pub fn has_long_string(self) -> bool {
        self.0 & Types::LONG_STRING != 0
    }
}

impl std::ops::BitOr for Types {
    type Output = Types;

    fn bitor(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

/// Where accesses to tables have led.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// To an element below the array's bound.
    pub element: bool,
    /// To the free place just after a sequence.
    pub append: bool,
    /// To a positive key beyond a sequence, in a table with no other such keys.
    pub beyond: bool,
    /// To any other key that is not a constant string.
    pub elsewhere: bool,
    /// Those have been in a dictionary, or in a table with a shared shape.
    pub dictionary: bool,
    pub shaped: bool,
    /// To a table with a metatable.
    pub metatable: bool,
    /// To a metamethod.
    pub handler: bool,
    /// To a function, or more than a short chain of tables, for a field.
    pub calls: bool,
    /// To a table with holes, or with positive keys in its dictionary; for a new field, with any such keys.
    pub irregular: bool,
}

/// What stands behind a table that lacks a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    Metatable(Option<Gc<Table>>),
    /// Any metatable of this shape with this `__index`, as where each object is given one of its own.
    Index(ShapeId, Gc<Table>),
}

/// A kind of receiver, or a callee.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub shape: ShapeId,
    /// The callee, or the receiver if there has been only one; otherwise nil.
    pub object: Val,
    /// For a receiver that had no value for the key, and for an operand with a metamethod.
    pub parent: Option<Parent>,
    /// Other functions with the callee's code have been called too.
    pub has_siblings: bool,
    had_own_shape: bool,
}

impl Seen {
    /// Whether the shape tells where the receiver's fields are.
    pub fn has_shared_shape(&self) -> bool {
        !self.had_own_shape && self.shape != ShapeId::DICTIONARY
    }

    const NOTHING: Seen = Seen {
        shape: ShapeId::NONE,
        object: Val::NIL,
        parent: None,
        has_siblings: false,
        had_own_shape: false,
    };

    pub(crate) fn shapes(&self) -> impl Iterator<Item = ShapeId> {
        let parent = if let Some(Parent::Index(shape, _)) = self.parent { Some(shape) } else { None };
        parent.into_iter().chain([self.shape])
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Val> {
        let parent = match self.parent {
            Some(Parent::Metatable(Some(table)) | Parent::Index(_, table)) => table.into(),
            _ => Val::NIL,
        };
        [self.object, parent].into_iter().filter(|object| object.is_object())
    }
}

/// What has been seen of one instruction.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub has_run: bool,
    samples: u8,
    samples_left: u8,
    /// Counts the changes to this profile.
    pub revision: u32,
    /// Operands, left to right; for an access the object, the key and the value; for a call the first arguments.
    pub types: [Types; 3],
    pub access: Access,
    pub seen: Vec<Seen>,
    /// There were more than `seen` can hold.
    pub is_megamorphic: bool,
    /// For an instruction that takes values up to the top: the fewest and the most.
    pub counts: Option<(u16, u16)>,
    /// How often it has been suspected of failing a guard for a reason that a profile does not show.
    pub strikes: u8,
    /// These three are for the loop that starts here: see `ExitKind`.
    pub forbids_hoisting: bool,
    pub forbids_entry_guards: bool,
    pub forbids_wide_wholes: bool,
}

impl Site {
    pub(super) const UNPREDICTABLE: u8 = 2;

    /// Whether inline code is of no use here.
    pub fn is_unpredictable(&self) -> bool {
        self.strikes >= Site::UNPREDICTABLE
    }

    /// Whether the runtime's fast paths keep declining too.
    pub fn is_hopeless(&self) -> bool {
        self.strikes > Site::UNPREDICTABLE
    }

    /// Whether it has run more than a few times.
    pub fn is_frequent(&self) -> bool {
        self.samples >= FIRST_SAMPLES / 2
    }

    pub(super) fn forget(&mut self, is_dead: impl Fn(Val) -> bool) {
        self.seen.retain_mut(|seen| {
            if seen.shape != ShapeId::NONE
                && !seen.had_own_shape
                && seen.object.is_object()
                && is_dead(seen.object)
            {
                seen.object = Val::NIL;
            }
            !seen.objects().any(&is_dead)
        });
    }
}

impl Gc<Proto> {
    /// Starts the profile, or adds to it.
    pub(super) fn profile(self) {
        let code = self.lowered();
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
    let site = &mut proto.lowered().heat.sites[number];
    let summary = |site: &Site| (site.has_run, site.types, site.access, site.is_megamorphic, site.counts);
    let before = summary(site);
    (site.has_run, site.samples) = (true, site.samples.saturating_add(1));
    Observer { vm, site }.observe(proto.decode(number));
    site.revision += u32::from(before != summary(site));
    site.samples_left = site.samples_left.saturating_sub(1);
    if site.samples_left == 0 {
        pc.handler = handler;
    }
    handler
}

struct Observer<'a> {
    vm: &'a mut Vm,
    site: &'a mut Site,
}

impl Observer<'_> {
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
                self.callee(self.register(base));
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

    /// How to know `metatable` again: by itself, until another one like it has been seen.
    fn parent(&mut self, metatable: Option<Gc<Table>>) -> Parent {
        let vm = &*self.vm;
        let likeness = |metatable: Option<Gc<Table>>| {
            Some(Parent::Index(
                metatable.filter(|table| !table.is(DICTIONARY))?.shape,
                vm.index_table(metatable)?,
            ))
        };
        let Some(like) = likeness(metatable) else { return Parent::Metatable(metatable) };
        let is_sibling = |seen: &Seen| matches!(seen.parent, Some(Parent::Metatable(other)) if other != metatable && likeness(other) == Some(like));
        if !self.site.seen.iter().any(|seen| seen.parent == Some(like) || is_sibling(seen)) {
            return Parent::Metatable(metatable);
        }
        self.site.seen.retain(|seen| !is_sibling(seen));
        like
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
            if seen.object.is_object() && seen.object.bits != table.address() {
                seen.object = Val::NIL;
                self.site.revision += u32::from(seen.had_own_shape);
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
        if direct.is_some() {
            access.element = true;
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

    fn get(&mut self, object: Val, operand: Operand) {
        let key = self.vm.operand(operand);
        let value = object.to::<Table>().map(|table| self.lookup(table, operand, Event::Index));
        self.types([object, key].into_iter().chain(value));
        if let Some(name) = key.to::<Str>().filter(|name| name.is_short() && value.is_none_or(Val::is_nil)) {
            let inherited = self.vm.inherited_field(self.vm.metatable(object), name);
            self.site.access.calls |= inherited.is_none();
        } else if value.is_none_or(Val::is_nil) {
            self.site.access.calls |= !self.vm.lacks(self.vm.metatable(object), Event::Index);
        }
    }

    fn set(&mut self, object: Val, key: Operand, value: Val) {
        object.to::<Table>().map(|table| self.lookup(table, key, Event::NewIndex));
        self.types([object, self.vm.operand(key), value]);
    }

    fn operands(&mut self, a: Val, b: Val, event: Event) {
        self.types([a, b]);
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
        self.callee(callee);
        let first = self.vm.base + func.into() + 1;
        self.types(first.until(first + count).map(SlotRef::get));
        if let Some(table) = first.to::<Table>().filter(|_| count > 0 && callee.tag == Tag::Native) {
            self.site.access.metatable |= table.metatable.is_some();
            self.site.access.irregular |= table.is(HOLEY | INT_KEYS);
        }
    }

    fn callee(&mut self, callee: Val) {
        let code = |function: Val| match function.to::<Native>() {
            Some(native) => native.body as usize as u64,
            None => function.to::<Closure>().map_or(0, |closure| closure.proto.address()),
        };
        if let Some(table) = callee.to::<Table>() {
            return self.metatable(table.metatable);
        }
        let object = if callee.is_function() { callee } else { Val::NIL };
        for seen in self.site.seen.iter_mut().filter(|seen| code(seen.object) == code(object)) {
            let is_news = seen.object.bits != object.bits && !seen.has_siblings;
            seen.has_siblings |= is_news;
            self.site.revision += u32::from(is_news);
        }
        self.see(Seen { object, ..Seen::NOTHING }, |seen| code(seen.object) == code(object));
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
