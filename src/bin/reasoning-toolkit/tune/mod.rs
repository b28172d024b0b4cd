//! `tune`: chooses a setup on some tasks, and judges it once on others.

mod candidates;
mod out;
mod pick;
mod plan;
mod report;
mod split;

use std::{cmp::Reverse, collections::BTreeSet, path::PathBuf};

use anyhow::{Context, Result, ensure};
use reasoning_toolkit::{
    compare::{Pair, Summary, Verdict},
    internal::{self, settle_unscored},
};

use self::{
    candidates::Candidate,
    out::Out,
    pick::{Known, Pick},
    plan::Plan,
    report::{Report, Tried},
    split::Split,
};
use crate::{
    baselines::NONE,
    eval::{Evaluator, Origin, SuiteFlags, compare, no_toolkit},
    flags::ToolkitFlags,
    suite::Task,
    terminal,
};

#[derive(clap::Args)]
#[command(after_help = "\
It tries analyze on and off, examples as prose and as turns, both values of `think_when`,
your examples and rules with no reasoning tool, and guided steps. A suite's `acts` gives each its `actions`.
--no-analyze and --few-shot-as-turns fix those switches. A suite can start programs, as in `eval`.

Examples:
  reasoning-toolkit tune suite.json --model ollama:qwen3 --examples mine.json --log runs.jsonl --out tuned.toml
  reasoning-toolkit tune suite.json --model ollama:qwen3 --from stronger.jsonl --budget 80 --out tuned.json")]
pub struct Args {
    /// Write the config here if it proves better than no toolkit: JSON, TOML or YAML
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Also try examples picked from the solved runs in this log
    #[arg(long, value_name = "LOG")]
    from: Option<PathBuf>,
    /// The most that the picked examples may add to a request
    #[arg(long, default_value_t = 1200, value_name = "N", requires = "from")]
    example_tokens: usize,
    /// The most runs to make in all; with fewer, it chooses on fewer tasks
    #[arg(long, value_name = "RUNS")]
    budget: Option<usize>,
    /// Decides which tasks are held out
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    flags: SuiteFlags,
}

pub async fn main(args: Args, toolkit: &ToolkitFlags) -> Result<()> {
    let config = toolkit.config()?;
    let given = [&args.flags.suite].into_iter().chain(&args.flags.log.log).chain(&args.from);
    let inputs: Vec<_> = given.chain(&toolkit.examples).chain(internal::files(&config)).collect();
    let out = Out::new(&args.out, &inputs)?;
    let evaluator = Evaluator::open(&args.flags).await?;
    let mut split = Split::new(&evaluator.suite, &config.options().examples(), args.seed)?;

    let mut picked = Vec::new();
    if let Some(log) = &args.from {
        let redact = &args.flags.log.privacy.redact;
        picked = pick::from_log(log, &split.held_out, args.example_tokens, redact, &config)?;
        let given_away = Known::new(picked.iter().map(Pick::identity));
        split.leave_out(|task| given_away.has(task.identity()));
    }
    let config = evaluator.suite.lend_actions(config);
    let candidates = candidates::all(&config, &picked, toolkit, &evaluator)?;
    candidates.iter().try_for_each(|one| out.text(&one.config).map(drop))?;
    let warnings: BTreeSet<_> = candidates.iter().flat_map(|one| &one.setup.warnings).collect();
    warnings.iter().for_each(|warning| terminal::report("warning", warning));

    let plan = Plan::new(candidates.len(), &split, args.flags.trials.into(), args.budget)?;
    // A log that does not fit is refused before any request.
    let none = evaluator.setup(NONE, no_toolkit())?;
    let setups: Vec<_> = candidates.iter().map(|one| &one.setup).chain([&none]).collect();
    let tasks = [&split.to_choose_on[..], &split.held_out].concat();
    let before = evaluator.count(&setups, &tasks)?;
    if args.flags.dry_run {
        return Ok(terminal::print_report(&plan, args.flags.json)?);
    }
    terminal::report("plan", &plan);

    let standings = choose(&candidates, &split.to_choose_on, &plan, &evaluator).await?;
    let ((winner, _), rivals) = standings.split_first().context("there is no setup to try")?;
    evaluator.run(&[&winner.setup, &none], &split.held_out).await?;
    let origin = Origin::new(&before, &evaluator.count(&setups, &tasks)?);
    let setups = [&none, &winner.setup];
    let scoreboard = evaluator.scoreboard(&setups, &split.held_out);
    let held_out = compare(&scoreboard, &setups)?;
    held_out
        .pairs()
        .first()
        .and_then(Pair::difference)
        .context("no held-out task could be scored")?;
    // A gain must hold however the runs without a score would have ended.
    let at_worst = compare(&settle_unscored(&scoreboard, |setup| Some(setup == NONE)), &setups)?;
    let is_better = at_worst.pairs().iter().all(|pair| pair.verdict() == Verdict::Better);
    if is_better {
        out.write(&winner.config)?;
    }
    let mut safer = safer_rivals(winner, rivals, &split.to_choose_on, &evaluator);
    safer.extend(held_out.pairs().iter().any(Pair::does_more_harm).then(|| NONE.into()));
    let tried = standings.into_iter().map(|(_, tried)| tried).collect();
    let written = is_better.then_some(&args.out);
    let report = Report::new(tried, &picked, &split, held_out, safer, origin, written);
    let printed = terminal::print_report(&report, args.flags.json);
    if let Some(warning) = report.harm_warning() {
        terminal::report("warning", warning);
    }
    Ok(printed?)
}

/// Those that solved some task, and did less harm than the winner on the tasks that they got.
fn safer_rivals(
    winner: &Candidate,
    rivals: &[(&Candidate, Tried)],
    tasks: &[&Task],
    evaluator: &Evaluator<'_>,
) -> Vec<String> {
    let is_safer = |(rival, tried): &&(&Candidate, Tried)| {
        let scoreboard =
            evaluator.scoreboard(&[&winner.setup, &rival.setup], &tasks[..tried.tasks]);
        let comparison = scoreboard.compare_pairs(&[(&winner.setup.name, &rival.setup.name)]);
        tried.has_solved_any()
            && comparison.is_ok_and(|both| both.pairs().iter().any(Pair::does_more_harm))
    };
    rivals.iter().filter(is_safer).map(|(rival, _)| rival.setup.name.clone()).collect()
}

/// How every candidate did, the winner first.
async fn choose<'a>(
    candidates: &'a [Candidate],
    tasks: &[&Task],
    plan: &Plan,
    evaluator: &Evaluator<'_>,
) -> Result<Vec<(&'a Candidate, Tried)>> {
    let mut standings: Vec<_> = candidates.iter().map(|one| (one, Tried::new(one))).collect();
    for round in &plan.rounds {
        // Beside a setup that solves some tasks, one that has solved none gets no more.
        let hopeful = standings.iter().take_while(|(_, tried)| tried.has_solved_any()).count();
        let count = if hopeful == 0 { round.setups } else { hopeful.min(round.setups) };
        if count == 1 {
            break;
        }
        let (left, tasks) = (&mut standings[..count], &tasks[..round.tasks]);
        // The leader goes last, so that its prompt is still cached if it wins.
        let setups: Vec<_> = left.iter().rev().map(|(one, _)| &one.setup).collect();
        evaluator.run(&setups, tasks).await?;
        let scoreboard = evaluator.scoreboard(&setups, tasks);
        let (comparison, at_worst) =
            (scoreboard.compare(), settle_unscored(&scoreboard, |_| Some(false)).compare());
        ensure!(
            comparison.setups().iter().map(Summary::runs).any(|runs| runs > 0),
            "no run could be scored"
        );
        for (_, tried) in &mut *left {
            tried.update(&comparison, &at_worst, tasks.len());
        }
        left.sort_by_key(|(one, tried)| (Reverse(tried.merit()), one.size));
    }
    Ok(standings)
}
