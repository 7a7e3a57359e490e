//! How late each runaway script stops, and how much memory it takes. Arguments select scripts by parts of their names.
//!
//! Each runs in a process of its own, whose peak resident memory Linux reports. `TIMEOUT_MS` sets its time.

#[path = "../tests/runaways/catalogue.rs"]
mod catalogue;

use std::process::Command;
use std::time::{Duration, Instant};

use catalogue::{AFTERWARDS, Runaway, runaways};

const MEMORY: usize = 64 << 20;
const CHILD: &str = "--only";

fn peak_resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

/// Prints how many milliseconds late it stops, the process's peak as a share of the limit, and why it stops.
fn measure(runaway: &Runaway) {
    let timeout =
        Duration::from_millis(std::env::var("TIMEOUT_MS").map_or(300, |text| text.parse().unwrap()));
    let lua = runaway.state(|builder| builder.memory_limit(MEMORY).timeout(timeout));
    let start = Instant::now();
    let error = lua.load(&runaway.code).exec().unwrap_err();
    let late = start.elapsed().saturating_sub(timeout);
    lua.remove_hook();
    assert_eq!(lua.load(AFTERWARDS).eval::<String>().unwrap(), "sum 6");
    println!("{} {} {:?}", late.as_secs_f64() * 1e3, peak_resident_bytes() / MEMORY as f64, error.kind());
}

fn main() {
    let (arguments, all): (Vec<_>, _) =
        (std::env::args().skip(1).filter(|word| word != "--bench").collect(), runaways());
    if let [flag, name] = &arguments[..]
        && flag == CHILD
    {
        return measure(all.iter().find(|runaway| runaway.to_string() == *name).unwrap());
    }
    let is_chosen = |runaway: &&Runaway| {
        arguments.is_empty() || arguments.iter().any(|part| runaway.to_string().contains(part))
    };
    let chosen: Vec<_> = all.iter().filter(is_chosen).collect();
    println!("{:24} {:>9} {:>12}  stopped by", "worst of each script", "ms late", "peak / limit");
    let mut overall = (0.0f64, 0.0f64);
    for runs in chosen.chunk_by(|a, b| a.name == b.name) {
        let (mut late, mut peak, mut kinds) = (0.0f64, 0.0f64, std::collections::BTreeSet::new());
        for runaway in runs {
            let output = Command::new(std::env::current_exe().unwrap())
                .args([CHILD, &runaway.to_string()])
                .output()
                .unwrap();
            assert!(output.status.success(), "{runaway}: {}", String::from_utf8_lossy(&output.stderr));
            let report = String::from_utf8(output.stdout).unwrap();
            let fields: Vec<_> = report.split_whitespace().collect();
            (late, peak) = (late.max(fields[0].parse().unwrap()), peak.max(fields[1].parse().unwrap()));
            kinds.insert(fields[2].to_owned());
        }
        println!("{:24} {late:9.1} {peak:12.2}  {}", runs[0].name, Vec::from_iter(kinds).join(", "));
        overall = (overall.0.max(late), overall.1.max(peak));
    }
    println!("{:24} {:9.1} {:12.2}  in {} runs", "worst of all", overall.0, overall.1, chosen.len());
}
