//! The family `lifetimes`: hot loops use objects that die, or come back, while the collector runs.
//!
//! A program has a few *actors*. Each offers *probes*, which hot loops run, and *events*, which a random
//! timeline sets off between the loops and in the middle of them. Every event, in any order, leaves each
//! probe with one right result, whenever the collector runs. An event is one line, so that the shrinker
//! drops it whole.

mod collector;
mod holders;
mod payload;
mod routine;

use semantics::{LuaVersion, Rules};

use super::source::Source;
use crate::random::Random;
use payload::{Carrier, Payload};
use routine::Routine;

/// Something with a life of its own.
struct Actor {
    /// Statements that may add to `sum`, in turn `i` of a loop.
    probes: Vec<String>,
    events: Vec<String>,
}

struct Script {
    random: Random,
    rules: Rules,
    source: Source,
    /// How many groups of names have been made.
    names: usize,
    payloads: Vec<Payload>,
    actors: Vec<Actor>,
    /// Statements that print the final state.
    closing: Vec<String>,
}

/// The program of `seed`.
pub fn program(version: LuaVersion, seed: u64) -> String {
    let mut script = Script {
        random: Random::new(seed),
        rules: Rules::new(version, false),
        source: Source::default(),
        names: 0,
        payloads: Vec::new(),
        actors: Vec::new(),
        closing: Vec::new(),
    };
    script.source.line("local trash, litter = { 1, 2, 3, 4, 5, 6, 7, 8 }");
    if script.random.one_in(3) {
        // Marking then takes several steps.
        script.source.line("local ballast = chain(2000)");
    }
    if script.random.one_in(2) {
        let tuning = script.tuning();
        script.source.line(tuning);
    }
    for _ in 0..*script.random.pick(&[0, 1, 1, 1, 1, 2]) {
        let holder = script.holder();
        script.actors.push(holder);
    }
    let mut routines = vec![script.routine()];
    if script.random.one_in(8) {
        routines.push(script.routine());
    }
    script.timeline(&routines);
    script.source.into_text()
}

impl Script {
    fn names<const COUNT: usize>(&mut self, stems: [&str; COUNT]) -> [String; COUNT] {
        self.names += 1;
        stems.map(|stem| format!("{stem}{}", self.names))
    }

    /// A number for a payload to carry.
    fn number(&mut self) -> usize {
        1 + self.random.below(40)
    }

    /// After how many turns a probe does its rarer part again.
    fn period(&mut self) -> usize {
        *self.random.pick(&[3, 17, 59])
    }

    /// Picks a payload, and declares its maker if that is new.
    fn payload(&mut self) -> Payload {
        let carrier = Carrier::pick(&mut self.random);
        if let Some(known) = self.payloads.iter().find(|known| known.carrier == carrier) {
            return known.clone();
        }
        let [maker] = self.names(["make"]);
        self.source.block(format!("local function {maker}(n)"), carrier.construction());
        let payload = Payload { carrier, maker };
        self.payloads.push(payload.clone());
        payload
    }

    fn event(&mut self) -> String {
        if self.random.one_in(3) {
            return self.upheaval();
        }
        let actor = self.random.pick(&self.actors);
        self.random.pick(&actor.events).clone()
    }

    /// Writes runs of the routines with events between and within them. A compiler that works in
    /// the background needs the longest first run.
    fn timeline(&mut self, routines: &[Routine]) {
        let mut turns = *self.random.pick(&[300, 1200, 12_000]);
        for _ in 0..3 + self.random.below(4) {
            let routine = self.random.pick(routines);
            for _ in 0..self.random.below(4) {
                let event = self.event();
                self.source.line(format!("do {event} end"));
            }
            if routine.ticks {
                self.schedule_events(turns);
            }
            let run = match self.random.below(6) {
                0 => format!("print(coroutine.wrap({})({turns}))", routine.name),
                1 => format!("for _ = 1, 3 do print({}({})) end", routine.name, turns.div_ceil(3)),
                _ => format!("print({}({turns}))", routine.name),
            };
            self.source.line(run);
            turns = *self.random.pick(&[5, 60, 250, 700]);
        }
        for statement in &self.closing {
            self.source.line(statement);
        }
    }

    /// Has events happen within the next `turns` ticks. They come in a burst, since a fault often takes a
    /// death, a collection and a reuse of the memory.
    fn schedule_events(&mut self, turns: usize) {
        let mut delay = 1 + self.random.below(turns);
        for _ in 0..self.random.below(6) {
            let event = self.event();
            self.source.line(format!("after({delay}, function() {event} end)"));
            delay += 1 + self.random.below(4);
        }
    }
}
