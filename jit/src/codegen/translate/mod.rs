//! A graph as a Cranelift function.

mod calls;
mod values;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, SigRef, Value};
use cranelift_codegen::isa::CallConv;
use vm::tier::{layout, runtime};

use super::{LUA_CALLS, TRUSTED, Target, signature};
use crate::ir::{Binary, Block, End, Graph, Op, V, Width};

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
                    Width::Quarter => self.cursor.ins().istore16(TRUSTED, value, address, offset),
                    Width::Single => {
                        let single = self.cursor.ins().fdemote(F32, value);
                        self.cursor.ins().store(TRUSTED, single, address, offset)
                    }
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
            End::SideExit(exit) => {
                let exit = self.exit_block(exit);
                self.cursor.ins().jump(exit, &[]);
            }
            End::Open => unreachable!("the builder ends every block"),
        }
    }
}
