//! The functions of a program: helpers, which are small enough to inline, and the kernel, which gets hot.

use std::mem;

use super::Writer;
use super::kinds::Kinds;
use super::scope::{Function, Narrowing, Role};

impl Writer {
    /// Writes a helper, for later code to call.
    pub(super) fn helper(&mut self) {
        let mut helper = self.signature("helper");
        if self.random.one_in(4) {
            helper.parameters[0] = Kinds::ANY;
            helper.flag = Some(self.one_type(Kinds::ANY).1);
        }
        let flag = helper.flag;
        helper.result = self.define(&helper, None, |writer| {
            if let Some(kinds) = flag {
                let narrowing = Narrowing { place: writer.first_local, if_true: kinds, if_false: Kinds::ANY };
                writer.declare("flag", Kinds::ANY, Role::Witness(narrowing));
            }
            for _ in 0..*writer.random.pick(&[0, 1, 1, 1, 2, 2]) {
                match writer.random.below(8) {
                    0 => writer.any_loop(0),
                    1..6 => writer.exit_on_test(),
                    _ => writer.statement(1),
                }
            }
            writer.give_result();
        });
        self.functions.push(helper);
    }

    /// Writes the kernel. It has a further first parameter, `n`, which bounds loops.
    pub(super) fn kernel(&mut self) -> Function {
        let kernel = self.signature("kernel");
        self.define(&kernel, Some("n"), |writer| {
            writer.declare("n", Kinds::INTEGER, Role::Counter);
            let first_result = writer.variables.len();
            let kinds = *writer.random.pick(&[Kinds::ANY, Kinds::ANY, Kinds::NUMBER, Kinds::INTEGER]);
            let start = writer.constant(kinds);
            writer.source.line(format!("local result = {start}"));
            writer.declare("result", kinds, Role::Assignable);
            writer.kernel_body();
            // `call` looks at four results.
            let latest = writer.variables[first_result + 1..].iter().rev().take(3);
            let names: Vec<_> =
                ["result"].into_iter().chain(latest.map(|local| &*local.value.text)).collect();
            writer.source.line(format!("return {}", names.join(", ")));
        });
        kernel
    }

    fn kernel_body(&mut self) {
        for _ in 0..self.random.below(3) {
            match self.random.below(6) {
                0 => self.helper(),
                1..4 => self.witness(),
                _ => self.local(),
            }
        }
        if !self.functions.is_empty() && !self.random.one_in(3) {
            self.calls();
        }
        if self.random.one_in(6) {
            self.statements(2);
        } else {
            let depth = 1 + self.random.below(2);
            self.any_loop(depth);
        }
        if self.random.one_in(4) {
            self.statement(1);
        }
    }

    fn signature(&mut self, stem: &str) -> Function {
        let parameters = (0..1 + self.random.below(3)).map(|_| self.some_kinds()).collect();
        Function { name: self.name(stem), parameters, flag: None, result: Kinds::empty() }
    }

    /// Writes `function` with the body that `write_body` writes, and gives the kinds that it returns.
    fn define(
        &mut self,
        function: &Function,
        leading: Option<&str>,
        write_body: impl FnOnce(&mut Self),
    ) -> Kinds {
        let outer_first_local = mem::replace(&mut self.first_local, self.variables.len());
        let outer_result = mem::replace(&mut self.result, Kinds::empty());
        self.scoped(|writer| {
            let mut names = Vec::from_iter(leading.map(String::from));
            for &kinds in &function.parameters {
                let name = writer.name("a");
                let role = if writer.random.one_in(5) { Role::Assignable } else { Role::Fixed };
                writer.declare(&name, kinds, role);
                names.push(name);
            }
            names.extend(function.flag.map(|_| "flag".into()));
            writer.source.open(format!("local function {}({})", function.name, names.join(", ")));
            write_body(writer);
            writer.source.close("end");
        });
        self.first_local = outer_first_local;
        mem::replace(&mut self.result, outer_result)
    }
}
