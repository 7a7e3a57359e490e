//! The cost of crossing between Rust and Lua 5.4, beside mlua's, the size of a state, and whether states leak.

use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 9;
const CALLS: i64 = 300_000;

/// Does the work once, and says how many operations that was.
type Work = Box<dyn FnMut() -> i64>;

/// The same program for both crates.
macro_rules! workloads {
    ($name:ident, $krate:ident, $new:expr) => {
        fn $name() -> Vec<(&'static str, Work)> {
            struct Counter(i64);
            impl $krate::UserData for Counter {
                fn add_methods<M: $krate::UserDataMethods<Self>>(methods: &mut M) {
                    methods.add_method_mut("add", |_, this, amount: i64| {
                        this.0 += amount;
                        Ok(this.0)
                    });
                }
            }
            let lua = $new;
            let function = |source: &str| lua.load(source).eval::<$krate::Function>().unwrap();
            lua.globals()
                .set("add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b)).unwrap())
                .unwrap();
            lua.globals()
                .set("shout", lua.create_function(|_, text: String| Ok(text.to_uppercase())).unwrap())
                .unwrap();
            lua.globals().set("counter", Counter(0)).unwrap();
            let in_lua = |body: &str| -> Work {
                let (open, run) =
                    (lua.clone(), function(&format!("function(n) for i = 1, n do {body} end end")));
                Box::new(move || {
                    black_box(&open);
                    run.call::<()>(CALLS).unwrap();
                    CALLS
                })
            };
            let (sum, record) = (function("function(a, b) return a + b end"), lua.create_table().unwrap());
            vec![
                (
                    "create and drop a state",
                    Box::new(|| (0..1000).map(|_| drop(black_box($new))).count() as i64),
                ),
                (
                    "call Lua from Rust",
                    Box::new(move || {
                        (0..CALLS).map(|i| black_box(sum.call::<i64>((i, 1)).unwrap())).count() as i64
                    }),
                ),
                ("call Rust from Lua", in_lua("add(i, 1)")),
                ("call a userdata method", in_lua("counter:add(i)")),
                ("pass a string both ways", in_lua("shout('moon')")),
                (
                    "set and get a field",
                    Box::new(move || {
                        black_box(&lua);
                        (0..CALLS)
                            .map(|i| record.set("x", i).and_then(|()| record.get::<i64>("x")).unwrap())
                            .count() as i64
                    }),
                ),
            ]
        }
    };
}

workloads!(ours, moonphase, moonphase::Lua::new(moonphase::LuaVersion::V54));
workloads!(theirs, mlua, mlua::Lua::new());

fn nanoseconds_each(work: &mut Work) -> f64 {
    let start = Instant::now();
    let count = work();
    start.elapsed().as_secs_f64() * 1e9 / count as f64
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// A number that Linux reports about the process.
fn status(name: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

fn footprint() -> String {
    format!("{} KiB resident, {} threads", status("VmRSS"), status("Threads"))
}

/// The resident KiB of each of many fresh states, and the states, whose memory must not be used again too soon.
fn size_of_state<T>(new: impl Fn() -> T) -> (f64, Vec<T>) {
    const STATES: usize = 2000;
    let before = status("RssAnon");
    let states = (0..STATES).map(|_| new()).collect();
    ((status("RssAnon") - before) / STATES as f64, states)
}

fn compare_sizes() {
    // These use up what the allocator has kept of earlier states.
    let _fillers = size_of_state(|| moonphase::Lua::new(moonphase::LuaVersion::V54));
    let (ours, _states) = size_of_state(|| moonphase::Lua::new(moonphase::LuaVersion::V54));
    let (theirs, _states) = size_of_state(mlua::Lua::new);
    println!("a fresh state takes {ours:.1} KiB, and {theirs:.1} KiB in mlua");
}

/// Each state has a deadline and a callback, and every hundredth runs long enough to be compiled.
fn churn(states: usize) {
    let builder =
        moonphase::Lua::builder(moonphase::LuaVersion::V54).timeout(std::time::Duration::from_secs(60));
    for index in 0..states {
        let lua = builder.build().unwrap();
        let table = lua.create_table().unwrap();
        lua.globals().set("keep", lua.create_function(move |_, n: i64| table.set(1, n)).unwrap()).unwrap();
        let turns = if index % 100 == 0 { 20_000 } else { 3 };
        lua.load("for i = 1, ... do keep(i) end").call::<()>(turns).unwrap();
    }
}

fn main() {
    println!("{:26} {:>12} {:>12} {:>7}", "median ns", "Moonphase", "mlua", "ratio");
    for ((name, mut ours), (_, mut theirs)) in ours().into_iter().zip(theirs()) {
        let rounds = (0..ROUNDS).map(|_| (nanoseconds_each(&mut ours), nanoseconds_each(&mut theirs)));
        let (ours, theirs): (Vec<_>, Vec<_>) = rounds.unzip();
        let (ours, theirs) = (median(ours), median(theirs));
        println!("{name:26} {ours:12.1} {theirs:12.1} {:7.2}", theirs / ours);
    }
    churn(5_000);
    println!("after 5,000 states:     {}", footprint());
    churn(100_000);
    println!("after 100,000 more:     {}", footprint());
    compare_sizes();
}
