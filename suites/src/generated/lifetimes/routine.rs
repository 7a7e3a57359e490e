//! The hot loops, and the homes of the variables that they capture.

use super::collector::resurrection;
use super::{Actor, Script};

/// A function with a hot loop, which takes the number of turns.
pub struct Routine {
    pub name: String,
    /// Whether its loop calls `tick`, so that events can happen in the middle of it.
    pub ticks: bool,
}

impl Script {
    /// Declares a routine that probes the actors so far, and adds the actor that its home is.
    pub(super) fn routine(&mut self) -> Routine {
        let payload = self.payload();
        let [name, build, home, count, held, peek] =
            self.names(["hot", "build", "home", "count", "held", "peek"]);
        self.source.line(format!("local {name}, {home}, {peek}"));
        self.source.open(format!("local function {build}(start)"));
        self.source.line(format!("local {count}, {held} = start, {}", payload.make("start")));
        let in_coroutine = !self.random.one_in(4);
        if in_coroutine && self.rules.syntax.attributes && self.random.one_in(3) {
            self.source.line(format!("local guard <close> = on_close(function() {count} = {count} + 7 end)"));
        }
        let read = payload.read(&held);
        self.source.line(format!("{peek} = function() {count} = {count} + 1 return {count} + {read} end"));
        let period = if payload.carrier.is_costly() { 97 } else { self.period() };
        let own_probes = [
            format!("{count} = {count} + 1"),
            format!("sum = sum + {count}"),
            format!("{count} = {count} + 1 sum = sum + {count}"),
            format!("sum = sum + {read}"),
            format!("if i % {period} == 0 then {held} = {} end sum = sum + {read}", payload.make("i % 13")),
        ];
        self.source.open(format!("{name} = function(turns)"));
        let ticks = self.hot_loop(&own_probes);
        self.source.close("end");
        let change = format!("{count} = {count} + 100 {held} = {}", payload.make(self.number()));
        if in_coroutine {
            self.source.line(format!("while obey() do {change} end"));
        }
        self.source.close("end");

        let rebuild = |script: &mut Self| match in_coroutine {
            true => format!(
                "{home} = spawn({build}, {}, {})",
                script.number(),
                script.random.pick(&[0, 0, 3, 60])
            ),
            false => format!("{build}({})", script.number()),
        };
        let start = rebuild(self);
        self.source.line(start);
        let mut events = vec![rebuild(self), format!("print({peek}())")];
        if in_coroutine {
            events.extend([
                format!("{home} = nil"),
                format!("{home} = nil {}", self.collection()),
                resurrection(&home, &format!("function(risen) {home} = risen end")),
                format!("order({home}, 'continue')"),
                format!("order({home}, 'descend', {})", self.depth()),
                format!("order({home}, '{}')", self.random.pick(&["finish", "fail", "close"])),
            ]);
        }
        self.closing.push(format!("print({peek}())"));
        self.actors.push(Actor { probes: vec![format!("sum = sum + {peek}()")], events });
        Routine { name, ticks }
    }

    /// Writes a loop of probes and disturbances, and tells whether it ticks.
    fn hot_loop(&mut self, own_probes: &[String]) -> bool {
        let mut body = Vec::new();
        for _ in 0..self.random.below(2) + usize::from(self.actors.is_empty()) {
            body.push(self.random.pick(own_probes).clone());
        }
        for actor in &self.actors {
            if !self.random.one_in(4) {
                body.push(self.random.pick(&actor.probes).clone());
            }
        }
        let ticks = self.random.one_in(2);
        if ticks {
            let tick = self.random.pick(&["tick()", "tick_in_coroutine()", "pcall(tick)"]);
            body.push(tick.to_string());
        }
        for _ in 0..self.random.below(3) {
            body.push(self.disturbance());
        }

        self.source.line("local sum = 0");
        let is_while = self.random.one_in(4);
        self.source.open(if is_while {
            "local i = 0 while i < turns do i = i + 1"
        } else {
            "for i = 1, turns do"
        });
        while !body.is_empty() {
            self.source.line(body.swap_remove(self.random.below(body.len())));
        }
        self.source.close("end");
        self.source.line("return sum");
        ticks
    }
}
