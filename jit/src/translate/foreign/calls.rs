//! Calls of C data: of a C function, of a type, or of a struct whose metatype has `__call`.

use frontends::Count;
use vm::cdata::{CData, Class, Scalar, Signature};
use vm::tier::{Event, Gc, Types, Val};

use crate::graph::{Args, Node, Op, Range, Relation, Routine, Test, Unary};
use crate::translate::{Built, Translator};

impl Translator<'_> {
    /// Does the call of what is in the slot `function`, if that is likely to be C data that needs no library.
    pub(in crate::translate) fn call_cdata(
        &mut self,
        function: usize,
        args: Count,
        wanted: Count,
    ) -> Built<bool> {
        let seen = match self.site().seen[..] {
            [only] => Some(only.object),
            _ => None,
        };
        // A helper that many types share has a callee of its own wherever it is inlined.
        let callee = self.get(function);
        let sample = self.present_value(callee).or(seen).filter(|_| !self.site().is_unpredictable());
        let Some((sample, count)) =
            sample.and_then(|sample| sample.to::<CData>()).zip(self.static_count(function + 1, args))
        else {
            return Ok(false);
        };
        let class = sample.class();
        let signature = self.layout(class.ctype).and_then(|layout| layout.signature.as_ref());
        let results = if class.ctype == Class::OF_TYPES {
            return self.call_type(sample, function, count, wanted);
        } else if let Some(signature) = signature.filter(|signature| signature.parameters.len() == count) {
            self.call_foreign(class, signature, function)?
        } else if let Some(handler) = self.metatype_handler(callee, class, Event::Call)? {
            return self.call_in_place_of(handler, function, count, wanted).map(|()| true);
        } else {
            None
        };
        Ok(results.map(|results| self.put_results(function, &results, wanted)).is_some())
    }

    fn call_in_place_of(&mut self, handler: Val, function: usize, count: usize, wanted: Count) -> Built {
        let (target, args) = self.insert_handler(handler, function, count);
        self.invoke(target, function, args, wanted)
    }

    fn arguments(&mut self, function: usize, count: usize) -> (Vec<Node>, Vec<Types>) {
        let values = self.get_all(function + 1, count);
        let types = self.likely_arguments(&values);
        (values, types)
    }

    fn call_type(&mut self, sample: Gc<CData>, function: usize, count: usize, wanted: Count) -> Built<bool> {
        let Some(layout) = self.vm.layouts().named_by(sample.into()) else { return Ok(false) };
        let callee = self.get(function);
        let ctype = self.check_cdata(Test::CType(Class::OF_TYPES), callee)?;
        let id = self.payload(ctype);
        let is_usual = self.compare_to(Relation::Equal, id, sample.payload as i64);
        self.require(is_usual)?;

        let plain = layout.aggregate.as_ref().map_or(Some(layout), |aggregate| self.layout(aggregate.plain));
        if let Some(metatype) = plain.and_then(|plain| plain.metatype) {
            let handler = self.pinned_field(
                metatype,
                self.vm.layouts().constructor_name.expect("it is set with a metatype"),
            )?;
            if !handler.is_nil() {
                return if handler.is_function() {
                    self.call_in_place_of(handler, function, count, wanted).map(|()| true)
                } else {
                    Ok(false)
                };
            }
        } else if layout.boxed.is_some_and(|(class, _)| class.record != 0) {
            // A pointer is made by the `__new` of what it points to, should that get one.
            return Ok(false);
        }
        let (values, types) = self.arguments(function, count);
        let cdata = match self.construct(layout, &values, &types)? {
            Some(cdata) => cdata,
            None if layout.aggregate.is_none() || self.site().failed_guards > 0 => return Ok(false),
            None => {
                self.flush_from(function);
                let args = [self.slot_address(function), self.int(1 + count as i64)];
                self.attempt(Op::Runtime(Routine::NewCData), &args, Some(vm::tier::ExitKind::Pinned))?
            }
        };
        self.put_results(function, &[cdata], wanted);
        Ok(true)
    }

    /// Nothing can call Lua meanwhile, so no frame has to be stored.
    fn call_foreign(
        &mut self,
        class: Class,
        signature: &Signature,
        function: usize,
    ) -> Built<Option<Vec<Node>>> {
        if self.vm.layouts().has_callbacks {
            return Ok(None);
        }
        let callee = self.get(function);
        let callee = self.check_cdata(Test::CType(class.ctype), callee)?;
        let address = self.payload(callee);
        let mut operands = Args::from_slice(&[self.check(Test::Range(Range::POSITIVE), &[address])?]);
        let (values, types) = self.arguments(function, signature.parameters.len());
        let Some(bits) = self.encode_all(signature.parameters.iter().copied(), &values, &types)? else {
            return Ok(None);
        };
        operands.extend(signature.parameters.iter().zip(bits).map(|(&scalar, bits)| match scalar {
            Scalar::Float => self.unary(Unary::ToSingle, bits),
            _ => self.reducer.as_stored(scalar, bits),
        }));
        let result = self.add(Op::CallC(signature.result), &operands);
        Ok(Some(signature.result.map(|scalar| self.decode(scalar, result)).into_iter().collect()))
    }
}
