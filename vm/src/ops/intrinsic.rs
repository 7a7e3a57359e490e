//! Fast paths of library functions, which need no frame.
//!
//! A fast path handles the cases on which all versions agree, or names the rule that it follows. It declines
//! the rest, errors above all, before it has changed anything; the library's own function then runs.

use semantics::number::{self, Number};

use super::Event;
use crate::StringBuffer;
use crate::heap::Gc;
use crate::object::{Native, Str, Userdata};
use crate::state::Vm;
use crate::table::{Key, Table};
use crate::value::{SlotRef, Tag, Val};

/// Takes the slot of the function and the count of the arguments after it. Puts results from that slot on, and
/// returns their count.
pub type FastPath = fn(&mut Vm, SlotRef, usize) -> Option<usize>;

macro_rules! intrinsics {
    ($($name:ident => $path:expr,)*) => {
        /// A library function that the interpreter and native code have fast paths for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "each is named after its function")]
        pub enum Intrinsic {
            $($name,)*
        }

        impl Intrinsic {
            pub(crate) fn fast_path(self) -> FastPath {
                match self {
                    $(Intrinsic::$name => |vm, function, count| $path(Call { vm, function, count }),)*
                }
            }
        }
    };
}

intrinsics! {
    Assert => Call::assert,
    ProtectedCall => |_| None,
    Type => Call::type_name,
    Select => Call::select,
    Next => Call::next,
    Pairs => |call: Call| call.iteration(Event::Pairs),
    IPairs => |call: Call| call.iteration(Event::IPairs),
    IPairsStep => Call::ipairs_step,
    RawGet => Call::raw_get,
    RawEqual => |call: Call| call.one(Val::bool(call.arg(0)?.raw_equals(call.arg(1)?))),
    RawSet => Call::raw_set,
    GetMetatable => Call::get_metatable,
    SetMetatable => Call::set_metatable,
    ToNumber => Call::into_number,
    ToString => Call::into_text,
    MathAbs => Call::abs,
    MathFloor => |call: Call| call.round(number::floor, number::floor_to_int),
    MathCeil => |call: Call| call.round(|x| -number::floor(-x), |x| number::floor_to_int(-x)?.checked_neg()),
    MathSqrt => |call: Call| call.float_function(f64::sqrt),
    MathSin => Call::elementary,
    MathCos => Call::elementary,
    MathTan => Call::elementary,
    MathAsin => Call::elementary,
    MathAcos => Call::elementary,
    MathExp => Call::elementary,
    MathLog => Call::logarithm,
    MathMin => |call: Call| call.extreme(|best, other| other.lt(best)),
    MathMax => |call: Call| call.extreme(|best, other| best.lt(other)),
    MathType => Call::number_type,
    StringLen => |call: Call| call.one(call.vm.integer(call.object::<Str>(0)?.len as i64)),
    StringByte => Call::byte,
    StringChar => Call::character,
    StringSub => Call::substring,
    TableInsert => Call::insert,
    TableRemove => Call::remove,
    TableUnpack => Call::unpack,
    Cast => |call: Call| {
        let (ctype, value) = (call.arg(0)?, call.arg(1)?);
        let result = call.vm.cdata_cast(ctype, value)?;
        call.one(result)
    },
    New => |call: Call| {
        let result = call.vm.cdata_new(call.function + 1, call.count)?;
        call.one(result)
    },
    SizeOf => |call: Call| call.one(Val::float(call.vm.cdata_size(call.arg(0)?)?.into())),
    IsType => |call: Call| call.one(Val::bool(call.vm.cdata_is_type(call.arg(0)?, call.arg(1)?)?)),
    ForeignString => |call: Call| {
        let [source, length] = call.args()?;
        let result = call.vm.cdata_string(source, length)?;
        call.one(result)
    },
    Copy => |call: Call| {
        let [target, source, length] = call.args()?;
        call.vm.cdata_copy(target, source, length).map(|()| 0)
    },
    Fill => |call: Call| {
        let ([target, length], byte) = (call.args()?, call.arg(2).unwrap_or(Val::NIL));
        call.vm.cdata_fill(target, length, byte).map(|()| 0)
    },
    BufferPut => |call: Call| {
        let part = |index| call.object::<Str>(index).map(|text| text.bytes());
        call.buffer()?.try_put((1..call.count).map(part))?;
        call.one(call.arg(0)?)
    },
    BufferGet => Call::take_from_buffer,
    BufferReset => |call: Call| {
        call.buffer()?.skip(usize::MAX);
        call.one(call.arg(0)?)
    },
    BufferCommit => |call: Call| {
        call.buffer()?.commit(call.small_int(1)?.try_into().ok()?).then(|| call.one(call.arg(0)?))?
    },
    BitAnd => |call: Call| call.combine_bits(|a, b| a & b),
    BitOr => |call: Call| call.combine_bits(|a, b| a | b),
    BitXor => |call: Call| call.combine_bits(|a, b| a ^ b),
    BitNot => |call: Call| call.bits(!(call.bit_operand(0)? as u32)),
    BitSwap => |call: Call| call.bits((call.bit_operand(0)? as u32).swap_bytes()),
    BitNormalise => |call: Call| call.bits(call.bit_operand(0)? as u32),
    BitShiftLeft => |call: Call| call.shift_bits(|a, n| a << n),
    BitShiftRight => |call: Call| call.shift_bits(|a, n| a >> n),
    BitShiftRightSigned => |call: Call| call.shift_bits(|a, n| (a as i32 >> n) as u32),
    BitRotateLeft => |call: Call| call.shift_bits(u32::rotate_left),
    BitRotateRight => |call: Call| call.shift_bits(u32::rotate_right),
}

impl Intrinsic {
    /// The function of the C library that it is, given one float. That of `log` is so only if the float is not negative.
    pub fn float_function(self) -> Option<crate::tier::FloatFunction> {
        macro_rules! functions {
            ($($name:ident => $method:ident),*) => {
                match self {
                    $(Intrinsic::$name => {
                        crate::tier::for_native_code!(fn $method(x: f64) -> f64 { x.$method() });
                        Some($method)
                    })*
                    _ => None,
                }
            };
        }
        functions!(MathSin => sin, MathCos => cos, MathTan => tan, MathAsin => asin, MathAcos => acos, MathExp => exp, MathLog => ln)
    }

    /// Whether it is a function of `bit` or `bit32`.
    pub fn is_on_bits(self) -> bool {
        (Intrinsic::BitAnd as u8..=Intrinsic::BitRotateRight as u8).contains(&(self as u8))
    }
}

impl Vm {
    /// Runs the fast path of `native`, unless a hook or a poll needs it to have a frame.
    #[inline(always)]
    pub fn try_fast_path(&mut self, native: Gc<Native>, function: SlotRef, count: usize) -> Option<usize> {
        native.fast_path.filter(|_| !self.hook_sees_calls() && !self.wants_poll())?(self, function, count)
    }
}

impl Gc<Str> {
    /// The bytes that `string.sub` picks.
    #[inline(always)]
    pub fn part<'a>(self, first: i64, last: i64) -> &'a [u8] {
        let resolve = |at: i64| if at < 0 { (self.len as i64 + at + 1).max(0) } else { at } as usize;
        self.bytes().get(resolve(first).max(1) - 1..resolve(last).min(self.len)).unwrap_or_default()
    }
}

/// Whether every version of `bit32` takes the low bits of `n`.
fn is_bits(n: i64) -> bool {
    n.unsigned_abs() < 1 << 51
}

struct Call<'a> {
    vm: &'a mut Vm,
    function: SlotRef,
    count: usize,
}

impl Call<'_> {
    #[inline(always)]
    fn arg(&self, index: usize) -> Option<Val> {
        (index < self.count).then(|| (self.function + 1 + index).get())
    }

    #[inline(always)]
    fn args<const N: usize>(&self) -> Option<[Val; N]> {
        (N <= self.count).then(|| std::array::from_fn(|index| (self.function + 1 + index).get()))
    }

    #[inline(always)]
    fn object<T: crate::heap::Object>(&self, index: usize) -> Option<Gc<T>> {
        self.arg(index)?.to()
    }

    /// A whole number that fits the C `int` of the older versions.
    #[inline(always)]
    fn small_int(&self, index: usize) -> Option<i64> {
        match self.arg(index)?.as_number()? {
            Number::Int(n) => i32::try_from(n).ok().map(i64::from),
            Number::Float(n) => crate::value::small_whole(n),
        }
    }

    #[inline(always)]
    fn small_int_or(&self, index: usize, default: i64) -> Option<i64> {
        if self.arg(index).is_none_or(Val::is_nil) { Some(default) } else { self.small_int(index) }
    }

    /// A table without holes that has no handler for `events`, and its length.
    #[inline(always)]
    fn sequence(&self, events: &[Event]) -> Option<(Gc<Table>, i64)> {
        let table = self.object::<Table>(0)?;
        let is_plain = events.iter().all(|&event| self.vm.lacks(table.metatable, event));
        Some((table, is_plain.then(|| table.sole_border(self.vm.rules.runtime.border_search))??))
    }

    #[inline(always)]
    fn one(&self, result: impl Into<Val>) -> Option<usize> {
        self.results([result.into()])
    }

    #[inline(always)]
    fn results<const N: usize>(&self, results: [Val; N]) -> Option<usize> {
        results.into_iter().zip(0..).for_each(|(value, offset)| (self.function + offset).set(value));
        Some(N)
    }

    /// Returns the arguments from `index` on.
    #[inline(always)]
    fn arguments_from(&self, index: usize) -> Option<usize> {
        let count = self.count.saturating_sub(index);
        self.function.copy_down(self.function + 1 + index, count);
        Some(count)
    }

    /// Returns a new string.
    #[inline(always)]
    fn text(self, bytes: &[u8]) -> Option<usize> {
        let string = self.vm.new_string(bytes).ok()?;
        self.one(string)
    }

    fn assert(self) -> Option<usize> {
        self.arg(0)?.is_truthy().then(|| self.arguments_from(0))?
    }

    fn type_name(self) -> Option<usize> {
        self.one(self.vm.names.types[self.arg(0)?.tag.basic_type()])
    }

    fn select(self) -> Option<usize> {
        if self.object::<Str>(0).is_some_and(|text| text.bytes() == b"#") {
            return self.one(self.vm.integer(self.count as i64 - 1));
        }
        self.arguments_from(self.small_int(0).filter(|&n| n > 0)? as usize)
    }

    fn next(self) -> Option<usize> {
        let table = self.object::<Table>(0)?;
        let position = table.position_after(self.vm, self.arg(1).unwrap_or(Val::NIL))?;
        match table.next_from(self.vm, position) {
            Some((_, key, value)) => self.results([key, value]),
            None => self.one(Val::NIL),
        }
    }

    #[inline(always)]
    fn iteration(self, event: Event) -> Option<usize> {
        let table = self.object::<Table>(0).filter(|table| self.vm.lacks(table.metatable, event))?;
        let iterator = Gc::<Native>::at(self.function.read(0)).upvalue(0)?.get();
        if event == Event::IPairs {
            return self.results([iterator, table.into(), self.vm.integer(0)]);
        }
        self.results([iterator, table.into(), Val::NIL, Val::NIL])?;
        Some(if self.vm.rules.runtime.pairs_returns_four { 4 } else { 3 })
    }

    fn ipairs_step(self) -> Option<usize> {
        let key = self.small_int(1)? + 1;
        let value = self.object::<Table>(0)?.get_int(key);
        (!value.is_nil()).then(|| self.results([self.vm.integer(key), value]))?
    }

    fn raw_get(self) -> Option<usize> {
        self.one(self.object::<Table>(0)?.get(&self.vm.shapes, self.arg(1)?))
    }

    fn raw_set(self) -> Option<usize> {
        let (table, key) = (self.object::<Table>(0)?, self.arg(1).filter(|&key| Key::new(key).is_some())?);
        table.set(self.vm, key, self.arg(2).filter(|_| !table.is_frozen())?).ok()?;
        self.one(table)
    }

    fn get_metatable(self) -> Option<usize> {
        let metatable = self.vm.metatable(self.arg(0)?);
        self.vm.lacks(metatable, Event::Metatable).then(|| self.one(metatable.map_or(Val::NIL, Val::from)))?
    }

    fn set_metatable(self) -> Option<usize> {
        let table =
            self.object::<Table>(0).filter(|table| self.vm.lacks(table.metatable, Event::Metatable))?;
        self.vm.set_table_metatable(table, Some(self.object(1).filter(|_| !table.is_frozen())?));
        self.one(table)
    }

    fn into_number(self) -> Option<usize> {
        let value = self.arg(0).filter(|_| self.count == 1)?;
        let number =
            self.vm.to_number(value).or_else(|| self.vm.cdata_number(value.to()?).map(Number::Float));
        self.one(number.map_or(Val::NIL, Val::from))
    }

    fn into_text(self) -> Option<usize> {
        let value = self.arg(0).filter(|&value| self.vm.lacks(self.vm.metatable(value), Event::ToString))?;
        if value.tag == Tag::Str {
            return self.one(value);
        }
        let text = self.vm.number_text(value.as_number()?);
        self.text(&text)
    }

    fn abs(self) -> Option<usize> {
        self.one(match self.arg(0)?.as_number()? {
            Number::Int(n) => Val::int(n.wrapping_abs()),
            Number::Float(n) => Val::float(n.abs()),
        })
    }

    #[inline(always)]
    fn round(self, round: impl Fn(f64) -> f64, to_int: impl Fn(f64) -> Option<i64>) -> Option<usize> {
        self.one(match self.arg(0)?.as_number()? {
            Number::Float(n) if self.vm.rules.number.integers => Val::int(to_int(n)?),
            Number::Float(n) => Val::float(round(n)),
            whole => whole.into(),
        })
    }

    #[inline(always)]
    fn float_function(self, function: impl Fn(f64) -> f64) -> Option<usize> {
        self.one(Val::float(function(self.arg(0)?.as_number()?.to_float())))
    }

    fn elementary(self) -> Option<usize> {
        let function = Gc::<Native>::at(self.function.read(0)).intrinsic?.float_function()?;
        self.float_function(|x| function(x))
    }

    fn logarithm(self) -> Option<usize> {
        (self.count == 1 && self.arg(0)?.as_number()?.to_float() >= 0.0).then(|| self.elementary())?
    }

    #[inline(always)]
    fn extreme(self, is_better: impl Fn(Number, Number) -> bool) -> Option<usize> {
        let mut best = self.arg(0)?.as_number()?;
        for index in 1..self.count {
            let other = self.arg(index)?.as_number()?;
            best = if is_better(best, other) { other } else { best };
        }
        self.one(best)
    }

    fn number_type(self) -> Option<usize> {
        let is_integer = matches!(self.arg(0)?.as_number()?, Number::Int(_));
        self.text(if is_integer { b"integer" } else { b"float" })
    }

    fn byte(self) -> Option<usize> {
        let (bytes, at) = (self.object::<Str>(0)?.bytes(), self.small_int_or(1, 1)?);
        let byte = (self.small_int_or(2, at)? == at && at > 0).then(|| bytes.get((at - 1) as usize))?;
        byte.map_or(Some(0), |&byte| self.one(self.vm.integer(byte.into())))
    }

    fn character(self) -> Option<usize> {
        let byte = u8::try_from(self.small_int(0).filter(|_| self.count == 1)?).ok()?;
        self.text(&[byte])
    }

    fn substring(self) -> Option<usize> {
        let part = self.object::<Str>(0)?.part(self.small_int(1)?, self.small_int_or(2, -1)?);
        self.text(part)
    }

    /// The first argument, unless there is a budget that its bytes count towards.
    #[inline(always)]
    fn buffer<'a>(&self) -> Option<&'a StringBuffer> {
        self.object::<Userdata>(0).filter(|_| !self.vm.governor.is_metered)?.downcast()
    }

    fn take_from_buffer(self) -> Option<usize> {
        let buffer = self.buffer().filter(|_| self.count <= 2)?;
        let wanted = usize::try_from(self.small_int_or(1, StringBuffer::MAX_LENGTH as i64)?).ok();
        let count = wanted.filter(|&wanted| wanted <= StringBuffer::MAX_LENGTH)?.min(buffer.contents().len());
        let results = self.text(&buffer.contents()[..count])?;
        buffer.skip(count);
        Some(results)
    }

    fn insert(self) -> Option<usize> {
        let value = self.arg(1).filter(|value| self.count == 2 && !value.is_nil())?;
        let (table, length) =
            self.sequence(&[Event::Len, Event::NewIndex]).filter(|(table, _)| !table.is_frozen())?;
        table.set_int(self.vm, length + 1, value).ok().map(|()| 0)
    }

    fn remove(self) -> Option<usize> {
        let (table, length) = (self.count == 1).then(|| self.sequence(&[Event::Len]))??;
        let index = table.direct_index(length)?;
        let value = table.element(index);
        table.store_element(self.vm, index, Val::NIL);
        self.one(value)
    }

    fn unpack(self) -> Option<usize> {
        let (table, last) = match self.arg(2).filter(|last| !last.is_nil()) {
            None => self.sequence(&[Event::Len])?,
            Some(_) => (self.object::<Table>(0)?, self.small_int(2)?),
        };
        let indices = usize::try_from(self.small_int_or(1, 1)? - 1).ok()?..usize::try_from(last).ok()?;
        let count = indices.len();
        (indices.end <= table.dense_len() && count < 4000 && self.function + count < self.vm.limit)
            .then_some(())?;
        indices.zip(0..).for_each(|(index, offset)| (self.function + offset).set(table.element(index)));
        Some(count)
    }

    #[inline(always)]
    fn bit_operand(&self, index: usize) -> Option<i64> {
        self.arg(index)?.as_index().filter(|&n| is_bits(n))
    }

    #[inline(always)]
    fn bits(&self, bits: u32) -> Option<usize> {
        let is_signed = self.vm.rules.number.signed_bit_results;
        self.one(self.vm.integer(if is_signed { bits.cast_signed().into() } else { bits.into() }))
    }

    #[inline(always)]
    fn combine_bits(self, op: impl Fn(i64, i64) -> i64) -> Option<usize> {
        let bits = (1..self.count)
            .try_fold(self.bit_operand(0)?, |bits, index| Some(op(bits, self.bit_operand(index)?)));
        self.bits(bits? as u32)
    }

    #[inline(always)]
    fn shift_bits(self, op: impl Fn(u32, u32) -> u32) -> Option<usize> {
        let count = self.bit_operand(1).filter(|count| (0..32).contains(count))?;
        self.bits(op(self.bit_operand(0)? as u32, count as u32))
    }
}
