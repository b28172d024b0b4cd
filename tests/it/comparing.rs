use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use reasoning_toolkit::{compare::*, *};
use serde_json::{Value, json};

use crate::support::*;

/// For each setup, how many of each task's trials were solved.
fn scoreboard(trials: usize, setups: &[(&str, &[usize])]) -> Scoreboard {
    let (tools, mut scoreboard) = (Toolset::builder().build().unwrap(), Scoreboard::default());
    for (setup, solved) in setups {
        for (task, solved) in solved.iter().enumerate() {
            for trial in 0..trials {
                // The same id each time, as in logs that were joined.
                let run = tools.start_run_with_id("same");
                run.record_outcome(Outcome::new(*setup, task.to_string(), trial < *solved));
                scoreboard.extend(&run.events());
            }
        }
    }
    scoreboard
}

fn pair(trials: usize, baseline: &[usize], setup: &[usize]) -> Pair {
    scoreboard(trials, &[("a", baseline), ("b", setup)]).compare().pairs()[0].clone()
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64]) {
    let found: Vec<_> = found.into_iter().collect();
    let is_near =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5);
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn pass_k_and_its_interval_take_the_task_as_the_unit() {
    let solved = [vec![0; 14], vec![1; 12], vec![2; 10], vec![3; 4], vec![4; 10]].concat();
    let comparison = scoreboard(4, &[("a", &solved)]).compare();
    assert_near(comparison.setups()[0].pass().to_vec(), &[0.42, 0.273333, 0.22, 0.2]);
    // Clopper and Pearson's interval for 21 of 50.
    let setup = json!(comparison)["setups"][0].take();
    assert_near(["low", "high"].map(|key| setup[key].as_f64().unwrap()), &[0.281882, 0.567940]);
}

#[test]
fn a_pass_rates_interval_covers_the_truth() {
    const ROUNDS: usize = 10_000;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    for tasks in [10, 30, 100] {
        let interval = |solved: usize| {
            let solved = [vec![1; solved], vec![0; tasks - solved]].concat();
            let setup = json!(scoreboard(1, &[("a", &solved)]).compare())["setups"][0].take();
            setup["low"].as_f64().unwrap()..=setup["high"].as_f64().unwrap()
        };
        let intervals: Vec<_> = (0..=tasks).map(interval).collect();
        for truth in [0.02, 0.1, 0.5, 0.9, 0.98] {
            let mut solves = || f64::from(random.next_u32()) < truth * f64::from(u32::MAX);
            let mut covers = || intervals[(0..tasks).filter(|_| solves()).count()].contains(&truth);
            let covered = (0..ROUNDS).filter(|_| covers()).count();
            println!("{tasks} tasks at {truth}: covered {covered} times in {ROUNDS}");
            assert!(covered * 100 >= 95 * ROUNDS, "{covered} at {tasks} tasks and {truth}");
        }
    }
}

#[test]
fn the_difference_is_paired_by_task_and_lists_wins_and_losses() {
    let pair = pair(1, &[0, 0, 0, 0, 0, 0, 0, 0, 1, 1], &[1, 1, 1, 1, 1, 1, 1, 1, 1, 0]);
    // The differences have a standard deviation of 0.674949, and t(0.975, 9) is 2.262157.
    let (low, high) = pair.interval().unwrap();
    assert_near([pair.difference().unwrap(), low, high], &[0.7, 0.217171, 1.0]);
    assert_eq!((pair.verdict(), pair.tasks_needed()), (Verdict::Better, None));
    assert_eq!(
        (json!(pair)["won"].as_array().unwrap().len(), &json!(pair)["lost"]),
        (8, &json!(["9"]))
    );
}

#[test]
fn too_few_tasks_carry_no_verdict() {
    assert_eq!(pair(1, &[0], &[1]).verdict(), Verdict::Unclear);
    assert_eq!(pair(20, &[0; 5], &[20; 5]).verdict(), Verdict::Unclear);
    assert_eq!(pair(1, &[1; 6], &[0; 6]).verdict(), Verdict::Worse);

    let four_of_thirty = pair(1, &[vec![1; 4], vec![0; 26]].concat(), &[0; 30]);
    assert!(four_of_thirty.interval().unwrap().1 < 0.0);
    assert_eq!(
        (four_of_thirty.verdict(), four_of_thirty.tasks_needed()),
        (Verdict::Unclear, Some(55))
    );
    assert_has(four_of_thirty, &["differ on 4", "About 55 tasks"]);

    let (low, high) = pair(1, &[1; 10], &[1; 10]).interval().unwrap();
    assert_near([low, high], &[-0.308497, 0.308497]);
}

#[test]
fn identical_setups_get_a_verdict_at_most_six_times_in_a_hundred() {
    // The true rate is about 5%, and fewer rounds could not tell that from 6%.
    const ROUNDS: usize = 3000;
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let tools = Toolset::builder().build().unwrap();
    let event = |setup, task: usize, solved| {
        let run = tools.start_run_with_id("same");
        run.record_outcome(Outcome::new(setup, task.to_string(), solved));
        run.events().remove(0)
    };
    let ends =
        |task| ["a", "b"].map(|setup| [false, true].map(|solved| event(setup, task, solved)));
    let ends: Vec<_> = (0..50).map(ends).collect();

    for (tasks, trials) in [(10, 1), (10, 4), (50, 1), (50, 4)] {
        let mut has_verdict = || {
            let mut scoreboard = Scoreboard::default();
            for task in &ends[..tasks] {
                let chance = random.next_u32();
                for setup in task.iter().cycle().take(2 * trials) {
                    scoreboard.add(&setup[usize::from(random.next_u32() < chance)]);
                }
            }
            scoreboard.compare().pairs()[0].verdict() != Verdict::Unclear
        };
        let verdicts = (0..ROUNDS).filter(|_| has_verdict()).count();
        println!("{tasks} tasks, {trials} trials: {verdicts} verdicts in {ROUNDS}");
        assert!(verdicts * 100 <= 6 * ROUNDS, "{verdicts} at {tasks} tasks of {trials} trials");
    }
}

#[test]
fn thoughts_signals_and_tokens_are_counted_for_interleaved_runs() {
    let log = Collector::default();
    let tools = agent().sink(log.sink()).build().unwrap();
    let [stuck, quick] = ["stuck", "quick"].map(|id| tools.start_run_with_id(id));
    quick.record_usage(90, 10);
    for _ in 0..3 {
        stuck.record_usage(95, 5);
        think(&stuck, "Again.");
    }
    quick.record_outcome(Outcome::new("a", "one", true));
    // Scored later, by a process that knows only the id.
    let missed = Outcome::new("a", "two", false).with_trial(1).with_reason("no refund");
    tools.start_run_with_id("stuck").record_outcome(missed);

    let mut scoreboard = Scoreboard::default();
    scoreboard.extend(&log.events());
    let expected = json!({
        "name": "a", "tasks": 2, "runs": 2, "solved": 1, "unscored": 0, "pass": [0.5],
        "wrong_actions": null, "failure_kinds": {}, "runs_with_thought": 1, "signals": 1,
        "requests_per_run": 2.0, "tokens_per_run": 200.0, "tokens_per_solved": 400.0,
        "failures": [{ "task": "two", "trial": 1, "run_id": "stuck", "reason": "no refund" }],
    });
    let mut setups = json!(scoreboard.compare())["setups"].take();
    setups[0].as_object_mut().unwrap().retain(|key, _| key != "low" && key != "high");
    assert_eq!(setups, json!([expected]));
}

#[test]
fn what_weakens_a_comparison_is_said() {
    let mut scoreboard = scoreboard(2, &[("a", &[1, 1, 1]), ("b\u{1b}[2J", &[1, 1])]);
    let tools = Toolset::builder().build().unwrap();
    let outcomes = [
        Outcome::unscored("a", "0").with_trial(7).with_reason("tried again below"),
        Outcome::scored("a", "0", 0.5).unwrap().with_trial(7).with_fingerprint("new"),
        Outcome::unscored("a", "1").with_trial(7).with_reason("HTTP 500"),
        Outcome::unscored("a", "1").with_trial(7),
    ];
    for outcome in outcomes {
        let run = tools.start_run();
        run.record_outcome(outcome);
        scoreboard.extend(&run.events());
    }
    let unfinished = tools.start_run();
    unfinished.record_user_message("Hi");
    scoreboard.extend(&unfinished.events());

    let table = scoreboard.compare().to_string();
    assert!(!table.contains('\u{1b}'));
    insta::assert_snapshot!(table);
}

#[test]
fn baselines_can_be_chosen() {
    let scoreboard = scoreboard(1, &[("toolkit", &[1]), ("control", &[1]), ("none", &[0])]);
    let comparison = scoreboard.compare_with(&["none", "control"]).unwrap();
    let names: Vec<_> =
        comparison.pairs().iter().map(|pair| (pair.setup(), pair.baseline())).collect();
    assert_eq!(names, [("control", "none"), ("toolkit", "none"), ("toolkit", "control")]);
    assert_has(scoreboard.compare_with(&["nnoe"]).unwrap_err(), &["nnoe", "\"none\""]);
    let chosen = scoreboard.compare_pairs(&[("toolkit", "none")]).unwrap();
    assert_eq!(json!(chosen.pairs()), json!(comparison.pairs()[1..2]));
    assert_has(scoreboard.compare_pairs(&[("none", "nnoe")]).unwrap_err(), &["nnoe"]);
    assert_eq!(json!(Scoreboard::default().compare())["setups"], Value::Array(Vec::new()));
}
