//! The ways in which a program holds a payload, each with its probes and its events.

use super::collector::resurrection;
use super::{Actor, Script};

impl Script {
    /// Declares some holder.
    pub(super) fn holder(&mut self) -> Actor {
        match self.random.below(9) {
            0..3 => self.weak_value(),
            3 => self.weak_key(),
            4 | 5 => self.finalized(),
            6 | 7 => self.churn(),
            _ => self.producer(),
        }
    }

    /// A payload that a weak table holds, while a variable anchors it or no longer does.
    ///
    /// Probes fall back on a spare. It carries the same number for as long as the entry may or may not be
    /// there, and another once a full collection must have removed the entry.
    fn weak_value(&mut self) -> Actor {
        let payload = self.payload();
        let [weak, meta, anchor, spare, user] = self.names(["weak", "meta", "anchor", "spare", "user"]);
        let mode = *self.random.pick(&["'v'", "'v'", "'kv'"]);
        let first_mode = if self.random.one_in(4) { "nil" } else { mode };
        self.source.line(format!("local {meta} = {{ __mode = {first_mode} }}"));
        self.source.line(format!("local {weak} = setmetatable({{}}, {meta})"));

        let field = format!("{weak}.item");
        let (slot, wrapper, user_value, path) = match self.random.below(7) {
            0 | 1 => (field.clone(), "@", "nil".into(), field),
            2 => (format!("{weak}[1]"), "@", "nil".into(), format!("{weak}[1]")),
            3 => (field, "@", format!("setmetatable({{}}, {{ __index = {weak} }})"), format!("{user}.item")),
            4 => (field, "@", format!("compile('return item', {weak})"), format!("{user}()")),
            // The weak table is itself a metatable, so its metamethod can vanish.
            _ => {
                let handler = *self.random.pick(&["{ item = @ }", "returning(@)"]);
                (
                    format!("{weak}.__index"),
                    handler,
                    format!("setmetatable({{}}, {weak})"),
                    format!("{user}.item"),
                )
            }
        };
        self.source.line(format!("local {user}, {anchor}, {spare} = {user_value}"));

        let fill = |script: &mut Self| {
            let entry = wrapper.replace('@', &payload.make(script.number()));
            format!("{anchor} = {entry} {slot} = {anchor} {spare} = {}", payload.make(script.number()))
        };
        let start = fill(self);
        self.source.line(start);
        let read = payload.read(&format!("({path} or {spare})"));
        let renew_spare = format!("{spare} = {}", payload.make(self.number()));
        let match_spare = format!("{spare} = {}", payload.make(&read));
        let events = vec![
            fill(self),
            format!("{match_spare} {anchor} = nil"),
            format!("{} {renew_spare}", resurrection(&anchor, "revive")),
            format!("{anchor} = nil settle() {renew_spare} print({path} ~= nil)"),
            format!("{meta}.__mode = {mode} {anchor} = nil settle() {renew_spare}"),
            format!("{match_spare} {meta}.__mode = {mode}"),
            format!("{} {meta}.__mode = nil settle() {anchor} = nil", fill(self)),
        ];
        Actor { probes: vec![format!("sum = sum + {read}")], events }
    }

    /// Payloads under weak keys. The keys that are not anchored are counted only after a full collection.
    fn weak_key(&mut self) -> Actor {
        let payload = self.payload();
        let [weak, key, held, root] = self.names(["weak", "key", "held", "root"]);
        let mode = self.random.pick(&["k", "k", "kv"]);
        self.source.line(format!(
            "local {weak}, {key}, {held}, {root} = setmetatable({{}}, {{ __mode = '{mode}' }})"
        ));
        let rekey = |script: &mut Self| {
            let new_key = *script.random.pick(&["{}", "returning(0)", "coroutine.create(returning(0))"]);
            format!("{key} = {new_key} {held} = {} {weak}[{key}] = {held}", payload.make(script.number()))
        };
        let start = rekey(self);
        self.source.line(start);
        let read = format!("sum = sum + {}", payload.read(&format!("{weak}[{key}]")));
        let probes = vec![read.clone(), format!("{weak}[{{}}] = i {read}")];
        let mut events = vec![
            rekey(self),
            format!("on_collection(revive, {key}) {}", rekey(self)),
            format!("settle() print(count({weak}))"),
            format!("local loop = {{}} {weak}[loop] = {{ loop }} loop = nil settle() print(count({weak}))"),
        ];
        if self.rules.runtime.ephemerons {
            // Each entry of the chain is reachable only through the one before.
            let extend = format!("local to = {{}} {weak}[link] = to link = to");
            events.push(format!("{root} = {{}} local link = {root} for _ = 1, 4 do {extend} end"));
        }
        Actor { probes, events }
    }

    /// Objects whose finalizers change what hot code uses, in ways whose order does not matter.
    fn finalized(&mut self) -> Actor {
        let payload = self.payload();
        let [tally, risen, finalize, doom] = self.names(["tally", "risen", "finalize", "doom"]);
        let (declaration, total) = match self.random.below(3) {
            0 => ("{ total = 0 }", format!("{tally}.total")),
            1 => ("{ 0 }", format!("{tally}[1]")),
            _ => ("0", tally.clone()),
        };
        self.source.line(format!("local {tally}, {risen} = {declaration}, {{}}"));
        let mut effects = vec![format!("local n = {} {total} = {total} + n", payload.read("held"))];
        match self.random.below(5) {
            0 | 1 => effects.push(format!("{risen}[#{risen} + 1] = held")),
            2 => effects.push(format!("descend({})", self.depth())),
            3 if total != tally => effects.push(format!("{tally}[new_name()] = true")),
            _ => {}
        }
        self.source.block(format!("local function {finalize}(held)"), &effects);
        let doomed = format!("on_collection({finalize}, {})", payload.make("n"));
        self.source.block(format!("local function {doom}(n)"), &[doomed]);

        let probes = vec![
            format!("{total} = {total} + 1"),
            format!("{total} = {total} + 1 if i % {} == 0 then {doom}(i % 7) end", self.period()),
        ];
        let revisit = format!("for _, held in ipairs({risen}) do sum = sum + {} end", payload.read("held"));
        let events = vec![
            format!("make_many({doom}, {}, 0)", 1 + self.random.below(12)),
            format!("{doom}({})", self.number()),
            format!("settle() print({total}, #{risen})"),
            format!("settle() local sum = 0 {revisit} {risen} = {{}} print(sum)"),
        ];
        self.closing.push(format!("settle() print({total})"));
        Actor { probes, events }
    }

    /// A ring of payloads that are soon replaced, and that one accessor reads.
    fn churn(&mut self) -> Actor {
        let payload = self.payload();
        let [ring, get] = self.names(["ring", "get"]);
        let size = *self.random.pick(&[1, 1, 2, 5]);
        let refill =
            |script: &mut Self| format!("{ring} = make_many({}, {size}, {})", payload.maker, script.number());
        self.source.line(format!("local {ring}"));
        self.source
            .block(format!("local function {get}(held)"), &[format!("return {}", payload.read("held"))]);
        let start = refill(self);
        self.source.line(start);

        let slot = format!("{ring}[i % {size} + 1]");
        let period = if payload.carrier.is_costly() { 97 } else { self.period() };
        let replace = format!("if i % {period} == 0 then {slot} = {} end", payload.make("i % 11"));
        let probes = vec![
            format!("sum = sum + {}", payload.read(&slot)),
            format!("{replace} sum = sum + {get}({slot})"),
            format!("{replace} sum = sum + {}", payload.read(&slot)),
        ];
        let collect = self.collection();
        let many = if payload.carrier.is_costly() { 12 } else { 60 };
        let events = vec![
            refill(self),
            format!("print({get}({}))", payload.make(self.number())),
            format!(
                "local sum = 0 for n = 1, {many} do sum = sum + {get}({}) {collect} end print(sum)",
                payload.make("n")
            ),
        ];
        Actor { probes, events }
    }

    /// A coroutine that is suspended in the middle of a hot loop, with a payload in a register.
    fn producer(&mut self) -> Actor {
        let payload = self.payload();
        let [produce, resume] = self.names(["produce", "resume"]);
        self.source.open(format!("local function {produce}()"));
        let first = payload.make(self.number());
        self.source.line(format!("local held = {first}"));
        let turn = [
            format!("coroutine.yield(i + {})", payload.read("held")),
            format!("if i % 61 == 0 then held = {} end", payload.make("i % 5")),
        ];
        self.source.block("for i = 1, 1e9 do", &turn);
        self.source.close("end");
        self.source.line(format!("local {resume} = coroutine.wrap({produce})"));
        let events = vec![format!("{resume} = coroutine.wrap({produce})"), format!("print({resume}())")];
        Actor { probes: vec![format!("sum = sum + {resume}()")], events }
    }
}
