//! A graph as a Cranelift function.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, MemFlagsData, SigRef, Value};
use cranelift_codegen::isa::CallConv;
use vm::tier::{layout, runtime};

use super::{LUA_CALLS, TRUSTED, Target, signature};
use crate::ir::{Binary, Block, End, ExitId, Graph, IntCC, Op, Unary, V, Width};

struct Translator<'a> {
    graph: &'a Graph,
    target: &'a Target,
    cursor: FuncCursor<'a>,
    needed: Vec<bool>,
    values: Vec<Option<Value>>,
    params: Vec<Value>,
    blocks: Vec<clif::Block>,
    /// The block of each exit that is taken, made once the rest is done.
    exits: Vec<Option<clif::Block>>,
    /// Returns its parameter.
    give_up: Option<clif::Block>,
    signatures: Vec<((CallConv, usize, usize), SigRef)>,
}

pub fn translate(graph: &Graph, function: &mut clif::Function, target: &Target) {
    function.signature = signature(LUA_CALLS, 3, 1);
    let blocks: Vec<_> = graph.blocks.iter().map(|_| function.dfg.make_block()).collect();
    let params = (0..3).map(|_| function.dfg.append_block_param(blocks[0], I64)).collect();
    let (needed, mut values) = (graph.needed(), vec![None; graph.ops.len()]);
    for (data, &block) in graph.blocks.iter().zip(&blocks) {
        for &phi in data.phis.iter().filter(|phi| needed[phi.0 as usize]) {
            let kind = if graph[phi] == (Op::Phi { is_float: true }) { F64 } else { I64 };
            values[phi.0 as usize] = Some(function.dfg.append_block_param(block, kind));
        }
    }
    let (cursor, exits, signatures) = (FuncCursor::new(function), vec![None; graph.exits.len()], Vec::new());
    let translator = Translator {
        graph,
        target,
        cursor,
        needed,
        values,
        params,
        blocks,
        exits,
        give_up: None,
        signatures,
    };
    translator.run();
}

impl Translator<'_> {
    fn run(mut self) {
        for (data, index) in self.graph.blocks.iter().zip(0..) {
            self.start(self.blocks[index], data.is_cold);
            for &value in &data.ops {
                if self.needed[value.0 as usize] {
                    self.values[value.0 as usize] = self.op(self.graph[value], data.is_cold);
                }
            }
            self.end(&data.end, data.is_cold);
        }
        self.exit_blocks();
        if let Some(block) = self.give_up {
            self.start(block, true);
            let outcome = self.cursor.func.dfg.block_params(block)[0];
            self.cursor.ins().return_(&[outcome]);
        }
    }

    fn start(&mut self, block: clif::Block, is_cold: bool) {
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        self.cursor.goto_bottom(block);
    }

    fn new_block<const PARAMS: usize>(&mut self) -> (clif::Block, [Value; PARAMS]) {
        let block = self.cursor.func.dfg.make_block();
        (block, std::array::from_fn(|_| self.cursor.func.dfg.append_block_param(block, I64)))
    }

    fn word(&mut self, word: usize) -> Value {
        self.cursor.ins().iconst(I64, word as i64)
    }

    /// A constant is made anew for each use, so that it can become an immediate and holds no register.
    fn get(&mut self, value: V) -> Value {
        match self.graph[value] {
            Op::Int(n) => self.cursor.ins().iconst(I64, n),
            Op::Float(bits) => self.cursor.ins().f64const(f64::from_bits(bits)),
            Op::Param(index) => self.params[index as usize],
            _ => self.values[value.0 as usize].expect("a value is defined before it is used"),
        }
    }

    fn signature(&mut self, key: (CallConv, usize, usize)) -> SigRef {
        self.signatures.iter().find(|known| known.0 == key).map(|known| known.1).unwrap_or_else(|| {
            let new = self.cursor.func.import_signature(signature(key.0, key.1, key.2));
            self.signatures.push((key, new));
            new
        })
    }

    /// Any runtime function may be taken to return two words, whatever it really returns.
    fn call_runtime(&mut self, function: usize, args: &[Value]) -> Value {
        let signature = self.signature((self.target.isa.default_call_conv(), args.len() + 1, 2));
        let (function, args) = (self.word(function), [&self.params[..1], args].concat());
        let call = self.cursor.ins().call_indirect(signature, function, &args);
        self.cursor.func.dfg.first_result(call)
    }

    fn call_preserving(&mut self, function: usize, args: &[Value]) -> Value {
        let (vm, function) = (self.params[0], self.word(function));
        for (&word, offset) in [function].iter().chain(args).zip((layout::VM_RARE_CALL..).step_by(8)) {
            self.cursor.ins().store(TRUSTED, word, vm, offset);
        }
        let (signature, stub) =
            (self.signature((CallConv::PreserveAll, 1, 0)), self.word(self.target.stubs.preserve()));
        self.cursor.ins().call_indirect(signature, stub, &[vm]);
        self.cursor.ins().load(I64, TRUSTED, vm, layout::VM_RARE_CALL)
    }

    /// Ends the block with a branch for each part of `condition`.
    fn branch(&mut self, condition: V, [yes, no]: [clif::Block; 2], is_cold: bool) {
        match self.graph[condition] {
            Op::Not(inner) => self.branch(inner, [no, yes], is_cold),
            Op::Binary(joint, first, second) => {
                let (next, []) = self.new_block();
                self.branch(first, if joint == Binary::And { [next, no] } else { [yes, next] }, is_cold);
                self.start(next, is_cold);
                self.branch(second, [yes, no], is_cold);
            }
            _ => {
                let condition = self.get(condition);
                self.cursor.ins().brif(condition, yes, &[], no, &[]);
            }
        }
    }

    /// Goes to `otherwise` with `args` unless `condition` is as expected, and goes on in a new block.
    fn go_on_if(
        &mut self,
        condition: Value,
        expected: bool,
        otherwise: clif::Block,
        args: &[BlockArg],
        is_cold: bool,
    ) {
        let (next, []) = self.new_block();
        match expected {
            true => self.cursor.ins().brif(condition, next, &[], otherwise, args),
            false => self.cursor.ins().brif(condition, otherwise, args, next, &[]),
        };
        self.start(next, is_cold);
    }

    /// Runs `rarely` out of line if `condition` holds.
    fn out_of_line(&mut self, condition: V, is_cold: bool, rarely: impl FnOnce(&mut Self)) {
        let (condition, (next, [])) = (self.get(condition), self.new_block());
        self.go_on_if(condition, true, next, &[], true);
        rarely(self);
        self.cursor.ins().jump(next, &[]);
        self.start(next, is_cold);
    }

    fn give_up_block(&mut self) -> clif::Block {
        let block = self.give_up.unwrap_or_else(|| self.new_block::<1>().0);
        *self.give_up.insert(block)
    }

    fn is_slot(&mut self, result: Value) -> Value {
        let last = self.word(runtime::LAST_OUTCOME);
        self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, result, last)
    }

    fn propagate(&mut self, result: Value, is_cold: bool) {
        let (is_slot, give_up) = (self.is_slot(result), self.give_up_block());
        self.go_on_if(is_slot, true, give_up, &[result.into()], is_cold);
    }

    fn exit_block(&mut self, exit: ExitId) -> clif::Block {
        *self.exits[exit.0 as usize].get_or_insert_with(|| self.cursor.func.dfg.make_block())
    }

    /// Stores the values of an exit, and returns the slot of its function and its number.
    fn spill(&mut self, exit: ExitId) -> [Value; 2] {
        let (data, area) = (&self.graph.exits[exit.0 as usize], self.word(self.graph.spill_area));
        for (&value, offset) in data.spills.iter().zip((0..).step_by(8)) {
            let value = self.get(value);
            self.cursor.ins().store(TRUSTED, value, area, offset);
        }
        [self.get(data.function), self.word(exit.0 as usize)]
    }

    fn exit_blocks(&mut self) {
        let taken: Vec<_> =
            self.exits.iter().zip(0..).filter_map(|(block, id)| Some((ExitId(id), (*block)?))).collect();
        if taken.is_empty() {
            return;
        }
        let (leave, [function, number]) = self.new_block();
        for (exit, block) in taken {
            self.start(block, true);
            let args = self.spill(exit).map(BlockArg::from);
            self.cursor.ins().jump(leave, &args);
        }
        self.start(leave, true);
        let unit = self.word(self.graph.unit);
        let outcome = self.call_runtime(runtime::leave as *const () as usize, &[function, unit, number]);
        self.cursor.ins().return_(&[outcome]);
    }

    fn lua_call(&mut self, [entry, base, args]: [V; 3], is_cold: bool) -> Value {
        let ((slow, [outcome]), (done, [result])) = (self.new_block(), self.new_block());
        let (entry_value, base_value, count) = (self.get(entry), self.get(base), self.get(args));
        let ((not_native, []), signature) = (self.new_block(), self.signature((LUA_CALLS, 3, 1)));
        self.go_on_if(entry_value, true, not_native, &[], is_cold);
        let call =
            self.cursor.ins().call_indirect(signature, entry_value, &[self.params[0], base_value, count]);
        let returned = self.cursor.func.dfg.first_result(call);
        let is_slot = self.is_slot(returned);
        self.cursor.ins().brif(is_slot, done, &[returned.into()], slow, &[returned.into()]);

        self.start(not_native, true);
        let count = self.get(args);
        let finished =
            self.call_runtime(runtime::call_interpreted as *const () as usize, &[base_value, count]);
        self.finish_lua_call(finished, done);
        self.start(slow, true);
        let finished = self.call_runtime(runtime::finish_call as *const () as usize, &[outcome]);
        self.finish_lua_call(finished, done);
        self.start(done, is_cold);
        result
    }

    fn finish_lua_call(&mut self, finished: Value, done: clif::Block) {
        let (is_slot, give_up) = (self.is_slot(finished), self.give_up_block());
        self.cursor.ins().brif(is_slot, done, &[finished.into()], give_up, &[finished.into()]);
    }

    /// Walks the chain of a dictionary's bucket.
    fn find(&mut self, operands: [V; 3], tag: u8, is_cold: bool) -> Value {
        let [entries, hash, key] = operands.map(|operand| self.get(operand));
        let ((follow, [link]), (done, [slot])) = (self.new_block(), self.new_block());
        let mask = self.cursor.ins().uload32(TRUSTED, entries, layout::DICTIONARY_MASK);
        let (bucket, two) = (self.cursor.ins().band(hash, mask), self.word(2));
        let bucket = self.cursor.ins().ishl(bucket, two);
        let bucket = self.cursor.ins().isub(entries, bucket);
        let first = self.cursor.ins().uload32(TRUSTED, bucket, layout::DICTIONARY_FIRST_BUCKET);
        self.cursor.ins().jump(follow, &[first.into()]);

        self.start(follow, is_cold);
        let (absent, (differs, [])) = (self.word(&raw const runtime::NIL_SLOT as usize), self.new_block());
        self.go_on_if(link, true, done, &[absent.into()], is_cold);
        let (three, before) = (self.word(3), self.word(layout::ENTRY_SIZE as usize));
        let offset = self.cursor.ins().ishl(link, three);
        let end = self.cursor.ins().iadd(entries, offset);
        let entry = self.cursor.ins().isub(end, before);
        let bits = self.cursor.ins().load(I64, TRUSTED, entry, layout::ENTRY_KEY_BITS);
        let has_bits = self.cursor.ins().icmp(IntCC::Equal, bits, key);
        self.go_on_if(has_bits, true, differs, &[], is_cold);
        let (actual, tag) =
            (self.cursor.ins().uload8(I64, TRUSTED, entry, layout::ENTRY_KEY_TAG), self.word(tag.into()));
        let has_tag = self.cursor.ins().icmp(IntCC::Equal, actual, tag);
        self.cursor.ins().brif(has_tag, done, &[entry.into()], differs, &[]);

        self.start(differs, is_cold);
        let next = self.cursor.ins().uload32(TRUSTED, entry, layout::ENTRY_NEXT);
        self.cursor.ins().jump(follow, &[next.into()]);
        self.start(done, is_cold);
        slot
    }

    fn op(&mut self, op: Op, is_cold: bool) -> Option<Value> {
        match op {
            Op::Call(function, args) => {
                let args: Vec<_> = args.as_slice().iter().map(|&arg| self.get(arg)).collect();
                return Some(if is_cold {
                    self.call_preserving(function, &args)
                } else {
                    self.call_runtime(function, &args)
                });
            }
            Op::LuaCall { entry, base, args } => return Some(self.lua_call([entry, base, args], is_cold)),
            Op::Find { entries, hash, key, tag } => {
                return Some(self.find([entries, hash, key], tag as u8, is_cold));
            }
            Op::Second(_) if is_cold => {
                return Some(self.cursor.ins().load(I64, TRUSTED, self.params[0], layout::VM_RARE_CALL + 8));
            }
            Op::Store(width @ (Width::Byte | Width::Half), address, offset, value)
                if let Op::Int(n) = self.graph[value] =>
            {
                let (address, value) = (
                    self.get(address),
                    self.cursor.ins().iconst(if width == Width::Byte { I8 } else { I32 }, n),
                );
                self.cursor.ins().store(TRUSTED, value, address, offset);
            }
            Op::Store(width, address, offset, value) => {
                let (address, value) = (self.get(address), self.get(value));
                match width {
                    Width::Byte => self.cursor.ins().istore8(TRUSTED, value, address, offset),
                    Width::Half => self.cursor.ins().istore32(TRUSTED, value, address, offset),
                    Width::Word | Width::Float => self.cursor.ins().store(TRUSTED, value, address, offset),
                };
            }
            Op::RareCall { when, function, args } => self.out_of_line(when, is_cold, |this| {
                let args: Vec<_> = args.as_slice().iter().map(|&arg| this.get(arg)).collect();
                this.call_preserving(function, &args);
            }),
            Op::Propagate(result) => {
                let result = self.get(result);
                self.propagate(result, is_cold);
            }
            Op::Guard(condition, expected, exit) => {
                let ((next, []), exit) = (self.new_block(), self.exit_block(exit));
                self.branch(condition, if expected { [next, exit] } else { [exit, next] }, is_cold);
                self.start(next, is_cold);
            }
            Op::Poll(when, exit) => self.out_of_line(when, is_cold, |this| {
                let ([function, number], unit) = (this.spill(exit), this.word(this.graph.unit));
                let outcome =
                    this.call_preserving(runtime::poll as *const () as usize, &[function, unit, number]);
                let give_up = this.give_up_block();
                this.go_on_if(outcome, false, give_up, &[outcome.into()], true);
            }),
            _ => return Some(self.computation(op)),
        }
        None
    }

    fn computation(&mut self, op: Op) -> Value {
        let operands: Vec<_> = op.operands().map(|operand| self.get(operand)).collect();
        let ins = self.cursor.ins();
        match (op, &operands[..]) {
            (Op::Binary(binary, ..), &[a, b]) => match binary {
                Binary::Add => ins.iadd(a, b),
                Binary::Sub => ins.isub(a, b),
                Binary::Mul => ins.imul(a, b),
                Binary::MulHigh => ins.umulhi(a, b),
                Binary::Div => ins.udiv(a, b),
                Binary::And => ins.band(a, b),
                Binary::Or => ins.bor(a, b),
                Binary::Xor => ins.bxor(a, b),
                Binary::ShiftLeft => ins.ishl(a, b),
                Binary::ShiftRight => ins.ushr(a, b),
                Binary::ShiftRightSigned => ins.sshr(a, b),
                Binary::FloatAdd => ins.fadd(a, b),
                Binary::FloatSub => ins.fsub(a, b),
                Binary::FloatMul => ins.fmul(a, b),
                Binary::FloatDiv => ins.fdiv(a, b),
            },
            (Op::Unary(unary, _), &[a]) => match unary {
                Unary::ToFloat => ins.fcvt_from_sint(F64, a),
                Unary::ToInt => ins.fcvt_to_sint_sat(I64, a),
                Unary::FromBits => ins.bitcast(F64, MemFlagsData::new(), a),
                Unary::ToBits => ins.bitcast(I64, MemFlagsData::new(), a),
                Unary::Extend32 => {
                    let half = ins.ireduce(I32, a);
                    self.cursor.ins().sextend(I64, half)
                }
                Unary::FloatNegate => ins.fneg(a),
                Unary::FloatAbs => ins.fabs(a),
                Unary::Sqrt => ins.sqrt(a),
                Unary::Floor => ins.floor(a),
                Unary::Ceil => ins.ceil(a),
            },
            (Op::Compare(condition, ..), &[a, b]) => ins.icmp(condition, a, b),
            (Op::FloatCompare(condition, ..), &[a, b]) => ins.fcmp(condition, a, b),
            (Op::Not(_), &[condition]) => ins.bxor_imm_u(condition, 1),
            (Op::Select(..), &[condition, a, b]) => ins.select(condition, a, b),
            (Op::Load(width, _, offset), &[address]) => match width {
                Width::Byte => ins.uload8(I64, TRUSTED, address, offset),
                Width::Half => ins.uload32(TRUSTED, address, offset),
                Width::Word => ins.load(I64, TRUSTED, address, offset),
                Width::Float => ins.load(F64, TRUSTED, address, offset),
            },
            (Op::StackPointer, _) => ins.get_stack_pointer(I64),
            (Op::Second(_), &[first]) => {
                let dfg = &self.cursor.func.dfg;
                dfg.inst_results(dfg.value_def(first).unwrap_inst())[1]
            }
            _ => unreachable!("{op:?} is not in a block"),
        }
    }

    fn block(&self, block: Block) -> clif::Block {
        self.blocks[block.0 as usize]
    }

    fn end(&mut self, end: &End, is_cold: bool) {
        match *end {
            End::Jump(target, ref values) => {
                let phis = self.graph.blocks[target.0 as usize].phis.iter().zip(values);
                let passed: Vec<_> =
                    phis.filter(|(phi, _)| self.needed[phi.0 as usize]).map(|(_, &value)| value).collect();
                let args: Vec<_> = passed.into_iter().map(|value| self.get(value).into()).collect();
                let target = self.block(target);
                self.cursor.ins().jump(target, &args);
            }
            End::Branch(condition, yes, no) => {
                self.branch(condition, [self.block(yes), self.block(no)], is_cold)
            }
            End::Return(value) => {
                let value = self.get(value);
                self.cursor.ins().return_(&[value]);
            }
            End::TailCall(values) => {
                let ([entry, base, args], signature) =
                    (values.map(|value| self.get(value)), self.signature((LUA_CALLS, 3, 1)));
                self.cursor.ins().return_call_indirect(signature, entry, &[self.params[0], base, args]);
            }
            End::Exit(exit) => {
                let exit = self.exit_block(exit);
                self.cursor.ins().jump(exit, &[]);
            }
            End::Open => unreachable!("the builder ends every block"),
        }
    }
}
