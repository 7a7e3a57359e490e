//! Conditions and checks: deciding them where the facts allow, and learning from them where they do not.

use vm::cdata::{CData, Class};
use vm::tier::{Gc, Proto, Str, TYPE_NAMES};

use super::{Built, Key, Reducer};
use crate::graph::{Args, Memory, Node, Op, Range, Relation, Shapes, Test, Type};

/// What the facts say of a test.
enum Verdict {
    /// With what it proves.
    Holds(Node),
    Fails,
    Open,
}

impl Reducer {
    pub fn truth(&mut self, holds: bool) -> Node {
        self.graph.floating(Op::Truth(holds))
    }

    /// What `condition` is known to be.
    pub fn outcome(&self, condition: Node) -> Option<bool> {
        let condition = self.refined(condition);
        let args = &self.graph[condition].args;
        match self.graph[condition].op {
            Op::Truth(holds) => Some(holds),
            Op::Not => self.outcome(args[0]).map(|outcome| !outcome),
            Op::Is(test @ Test::Type(_)) => match self.decide(test, &[self.refined(args[0])]) {
                Verdict::Holds(_) => Some(true),
                Verdict::Fails => Some(false),
                Verdict::Open => None,
            },
            _ => None,
        }
    }

    pub fn code_of(&self, closure: Node) -> Option<Gc<Proto>> {
        self.graph.code_of(self.refined(closure))
    }

    pub fn class_of(&self, cdata: Node) -> Option<Class> {
        match self.graph[self.graph.origin(self.refined(cdata))].op {
            Op::Constant(constant) => constant.value().to::<CData>().map(Gc::class),
            Op::NewCData(class) | Op::Rebox(class) | Op::NewStruct(class, _) => Some(class),
            _ => None,
        }
    }

    /// The record of `table`, and the shapes that it may have, if a check or its making has shown them.
    pub fn record_of(&self, table: Node) -> Option<(Node, Shapes)> {
        let record = self.recall(Key::Record(self.graph.origin(table)))?;
        Some((
            record,
            match self.graph[record].op {
                Op::Fields(Some(shape)) | Op::AddField(_, shape) => Shapes::from_slice(&[shape]),
                Op::Check(Test::Shapes(set)) | Op::Narrow(Test::Shapes(set)) => self.graph[set].clone(),
                _ => unreachable!("nothing else is noted as a record"),
            },
        ))
    }

    fn decide(&self, test: Test, args: &[Node]) -> Verdict {
        let subject = &self.graph[args[0]];
        let verdict = |holds: bool, fails: bool| match (holds, fails) {
            (true, _) => Verdict::Holds(args[0]),
            (_, true) => Verdict::Fails,
            _ => Verdict::Open,
        };
        let settled = |holds: bool| verdict(holds, !holds);
        let of_type = |tags: Type| verdict(subject.ty.is_within(tags), !subject.ty.overlaps(tags));
        match (test, self.class_of(args[0]).filter(|_| subject.ty == Type::CDATA)) {
            (Test::Type(tags), _) => of_type(tags),
            (Test::Short, _) => of_type(Type::SHORT_STRING),
            (Test::Same, _) => {
                let origin = self.graph[self.graph.origin(args[0])].op;
                let is_other = origin.is_floating() || origin.has_new_identity();
                verdict(args[0] == args[1], is_other || !subject.ty.overlaps(self.graph[args[1]].ty))
            }
            (Test::Range(range), _) => {
                verdict(subject.range.is_within(range), subject.range.intersection(range).is_empty())
            }
            (Test::Code(proto), _) => match self.code_of(args[0]) {
                Some(known) => settled(known == proto),
                None => verdict(false, !subject.ty.overlaps(Type::CLOSURE)),
            },
            (Test::Shapes(set), _) => match self.record_of(args[0]) {
                Some((record, known)) if known.iter().all(|shape| self.graph[set].contains(shape)) => {
                    Verdict::Holds(record)
                }
                Some((_, known)) => {
                    verdict(false, !known.iter().any(|shape| self.graph[set].contains(shape)))
                }
                None => Verdict::Open,
            },
            (Test::Dictionary, _) if self.record_of(args[0]).is_some() => Verdict::Fails,
            (Test::Nature(first, last), Some(class)) => {
                settled((first..=last).contains(&(class.nature as u8)))
            }
            (Test::CType(id), Some(class)) => settled(class.ctype == id),
            (Test::Record(id), Some(class)) => settled(class.record == id),
            (Test::Elements(id), Some(class)) => settled(class.element == id),
            _ if test.narrows() => {
                verdict(self.graph.lineage(args[0]).any(|op| op.test() == Some(test)), false)
            }
            _ => self.available(Op::Narrow(test), args).map_or(Verdict::Open, Verdict::Holds),
        }
    }

    /// Notes that `proof` has shown `test` to hold, and returns the best form of it.
    fn note_proof(&mut self, test: Test, args: &[Node], proof: Node) -> Node {
        let origin = self.graph.origin(args[0]);
        if test.narrows() {
            let narrowed = match self.graph[proof].ty.tag() {
                _ if test == Test::Same => args[1],
                Some(tag) if !Type::of(tag).has_payload() => self.graph.constant(vm::tier::Val::unit(tag)),
                _ => proof,
            };
            self.note(Key::Narrowed(origin), narrowed, Memory::NONE, None);
            return narrowed;
        }
        if let Test::Shapes(_) = test {
            self.note(Key::Record(origin), proof, Memory::SHAPE, Some(origin));
        } else {
            self.remember(Op::Narrow(test), args, proof);
        }
        proof
    }

    pub(super) fn check(&mut self, test: Test, args: &[Node]) -> Built<Node> {
        if let (Test::NonNull, Some([owner])) = (test, self.graph.operands_of(Op::Payload, args[0]))
            && let Op::NewStruct(..) = self.graph[self.graph.origin(owner)].op
        {
            return Ok(self.add(Op::Storage, &[owner]));
        }
        match self.decide(test, args) {
            Verdict::Holds(proof) => Ok(proof),
            Verdict::Fails => self.end(Op::Exit, &[]),
            Verdict::Open => {
                let proof = self.append(Op::Check(test), args);
                Ok(self.note_proof(test, args, proof))
            }
        }
    }

    /// What `test` proves, where a branch or a check has shown it to hold.
    pub(super) fn narrow(&mut self, test: Test, args: &[Node]) -> Node {
        if let Verdict::Holds(proof) = self.decide(test, args) {
            return proof;
        }
        let proof = self.append(Op::Narrow(test), args);
        self.note_proof(test, args, proof)
    }

    /// The test that holds if `condition` has this outcome, with its operands as they are known now.
    fn implied_test(&self, condition: Node, outcome: bool) -> Option<(Test, Args)> {
        let data = &self.graph[condition];
        let test = match (data.op, outcome) {
            (Op::Is(test), true) => test,
            (Op::Is(Test::Type(tags)), false) => Test::Type(Type::VALUE - tags),
            _ => return None,
        };
        // Memory may have changed since the condition was worked out.
        let is_current = test.narrows() || self.recall(self.key(data.op, &data.args)) == Some(condition);
        is_current.then(|| (test, data.args.iter().map(|&arg| self.refined(arg)).collect()))
    }

    fn note_outcome(&mut self, condition: Node, outcome: bool) {
        let truth = self.truth(outcome);
        self.note(Key::Narrowed(condition), truth, Memory::NONE, None);
    }

    /// Takes it that `condition` is `outcome`, at the start of a block that a branch on it leads to.
    pub(super) fn assume(&mut self, condition: Node, outcome: bool) {
        if self.graph[condition].op.is_floating() {
            return;
        }
        if let Some((test, args)) = self.implied_test(condition, outcome)
            && let Verdict::Open = self.decide(test, &args)
        {
            self.narrow(test, &args);
        }
        self.note_outcome(condition, outcome);
        match (self.graph[condition].op, outcome, &self.graph[condition].args[..]) {
            (Op::Not, _, &[inner]) => self.assume(inner, !outcome),
            (Op::Both, true, &[a, b]) | (Op::Either, false, &[a, b]) => {
                self.assume(a, outcome);
                self.assume(b, outcome);
            }
            _ => {}
        }
    }

    /// Leaves unless `condition` is `expected`.
    pub fn guard(&mut self, condition: Node, expected: bool) -> Built {
        match (self.outcome(condition), self.graph[condition].op, expected, &self.graph[condition].args[..]) {
            (Some(outcome), ..) if outcome == expected => return Ok(()),
            (Some(_), ..) => return self.end(Op::Exit, &[]),
            (_, Op::Not, _, &[inner]) => return self.guard(inner, !expected),
            (_, Op::Both, true, &[a, b]) | (_, Op::Either, false, &[a, b]) => {
                self.guard(a, expected)?;
                self.guard(b, expected)?;
            }
            _ if let Some((test, args)) = self.implied_test(condition, expected) => {
                _ = self.check(test, &args)?
            }
            _ => {
                let holds = if expected { condition } else { self.add(Op::Not, &[condition]) };
                self.append(Op::Guard, &[holds]);
            }
        }
        self.note_outcome(condition, expected);
        Ok(())
    }

    pub(super) fn simplify_condition(&mut self, op: Op, args: &[Node]) -> Option<Node> {
        let holds = match (op, args) {
            (Op::Is(test), _) => match self.decide(test, args) {
                Verdict::Holds(_) => true,
                Verdict::Fails => false,
                Verdict::Open => return self.look_through(test, args),
            },
            (Op::Compare(relation), &[a, b]) if a == b => relation.holds(0, 0),
            (Op::Compare(relation), &[a, b]) => {
                relation_of(relation, self.graph[a].range, self.graph[b].range)?
            }
            (Op::SameTag, &[a, b]) => return self.same_tag(a, b),
            (Op::SamePayload, &[a, b]) => {
                let [a, b] = [a, b].map(|node| self.graph.origin(node));
                (a == b || !self.graph.may_alias(a, b)).then_some(a == b)?
            }
            (Op::Not, &[inner]) if let Some([original]) = self.graph.operands_of(Op::Not, inner) => {
                return Some(original);
            }
            (Op::Not, &[inner]) => !self.outcome(inner)?,
            (Op::Both | Op::Either, &[a, b]) if a == b => return Some(a),
            (Op::Both | Op::Either, &[a, b]) => {
                let decisive = op == Op::Either;
                match (self.outcome(a), self.outcome(b)) {
                    (Some(known), _) | (_, Some(known)) if known == decisive => decisive,
                    (Some(_), _) => return Some(b),
                    (_, Some(_)) => return Some(a),
                    _ => return None,
                }
            }
            (Op::Boolean, &[condition]) => {
                return self.outcome(condition).map(|holds| self.graph.constant(vm::tier::Val::bool(holds)));
            }
            (Op::Select, &[_, yes, no]) if yes == no => return Some(yes),
            (Op::Select, &[condition, yes, no]) => {
                return self.outcome(condition).map(|holds| if holds { yes } else { no });
            }
            _ => return None,
        };
        Some(self.truth(holds))
    }

    fn same_tag(&mut self, a: Node, b: Node) -> Option<Node> {
        let (known, other) = if self.graph[a].ty.tag().is_some() { (a, b) } else { (b, a) };
        let tag = self.graph[known].ty.tag()?;
        Some(self.add(Op::Is(Test::Type(Type::of(tag))), &[other]))
    }

    /// A test of a boolean or of a type's name, as a condition on what that was made from.
    fn look_through(&mut self, test: Test, args: &[Node]) -> Option<Node> {
        let subject = &self.graph[self.graph.origin(args[0])];
        match (test, subject.op, &subject.args[..]) {
            (Test::Type(tags), Op::Boolean, &[condition]) if tags.overlaps(Type::TRUTHY & Type::BOOLEAN) => {
                Some(condition)
            }
            (Test::Type(_), Op::Boolean, &[condition]) => Some(self.add(Op::Not, &[condition])),
            (Test::Same, Op::TypeName, &[value]) => {
                let name = self.graph.object_of::<Str>(args[1])?;
                let named =
                    Type::VALUE.tags().filter(|tag| TYPE_NAMES[tag.basic_type()].as_bytes() == name.bytes());
                let tags = named.fold(Type::NONE, |tags, tag| tags | Type::of(tag));
                Some(self.add(Op::Is(Test::Type(tags)), &[value]))
            }
            _ => None,
        }
    }
}

/// Whether all of `a` and `b` are in `relation`, or none are.
fn relation_of(relation: Relation, a: Range, b: Range) -> Option<bool> {
    use Relation::*;
    let decided = |always: bool, never: bool| (always || never).then_some(always);
    match relation {
        _ if a.low == a.high && b.low == b.high => Some(relation.holds(a.low, b.low)),
        Equal => decided(false, a.intersection(b).is_empty()),
        Below | BelowOrEqual if a.low < 0 || b.low < 0 => None,
        Less | Below => decided(a.high < b.low, a.low >= b.high),
        LessOrEqual | BelowOrEqual => decided(a.high <= b.low, a.low > b.high),
        _ => relation_of(relation.negated(), a, b).map(|holds| !holds),
    }
}
