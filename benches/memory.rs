//! Resident memory over one long run, and over many short ones. It needs Linux's `/proc`.

mod support;

use support::{calls, think, toolset};

fn main() {
    let (calls, tools) = (calls(), toolset());
    let mut calls = calls.iter().cycle();
    report("runs of five calls", 100_000, || {
        let run = tools.start_run();
        calls.by_ref().take(5).for_each(|call| think(&run, call));
    });
    let run = tools.start_run();
    report("calls in one run", 1_000_000, || think(&run, calls.next().unwrap()));
}

fn report(what: &str, times: usize, mut work: impl FnMut()) {
    for done in 1..=times {
        work();
        if done == times / 10 || done == times {
            println!("{done} {what}: {}", resident().as_deref().unwrap_or("unknown"));
        }
    }
}

fn resident() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?.trim().to_owned())
}
