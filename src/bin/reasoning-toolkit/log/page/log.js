// Reads the page's data: a line for each event, and a last line about the whole log.

import { byId } from "./dom.js";

/**
 * @typedef {{ title?: string, thought?: string, action?: string, result?: string,
 *   analysis?: string, next_action?: string, confidence?: number, fields?: Record<string, unknown>, asked?: boolean }} Step
 * @typedef {{ run_id: string, starts_run?: boolean, kind: string, time?: string, agent_name?: string, tool_name?: string,
 *   step?: Step, arguments?: string, result?: string, is_error?: boolean, duration_ms?: number,
 *   reason?: string, message?: string, signal?: string, text?: string, cause?: string,
 *   notes?: { kind: string, message?: string }[], input_tokens?: number, output_tokens?: number }} LogEvent
 * @typedef {{ setup: string, task: string, trial?: number, score?: number, reason?: string,
 *   failure?: string, wrong_actions?: number, log: number }} Outcome
 * @typedef {{ id: string, use: number, events: LogEvent[], outcome?: Outcome, agents: Set<string>,
 *   counts: Record<string, number> }} Run
 * @typedef {{ name: string, runs: number, solved: number, pass: number[], low: number | null, high: number | null,
 *   runs_with_thought: number, tokens_per_run: number | null, wrong_actions: number | null,
 *   failure_kinds: Record<string, number> }} Summary
 * @typedef {{ setup: string, baseline: string, tasks: number, difference: number, low: number, high: number,
 *   verdict: string, more_harm: boolean, tasks_needed: number | null, won: string[], lost: string[] }} Pair
 * @typedef {{ comparisons: Pair[], notes: string[] }} Verdicts
 * @typedef {{ role: string | null, comparison: Verdicts & { setups: Summary[] },
 *   against: (Verdicts & { baseline: string })[] }} Section
 */

const lines = (byId("data").textContent ?? "").trim().split("\n");
/** @type {{ unreadable_lines: number, versions: string[] | null, held_out: string[] | null, sections: Section[] }} */
export const wholeLog = JSON.parse(lines.pop() ?? "");
/** @type {Run[]} */
export const runs = [];
/** @type {Map<string, Run[]>} */
const runsById = new Map();

for (const line of lines) {
  /** @type {LogEvent} */
  const event = JSON.parse(line);
  addEvent(runOf(event), event);
}

export const runsByTask = Map.groupBy(runs.filter((run) => run.outcome), (run) => run.outcome?.task);
export const setupNames = new Set(wholeLog.sections.flatMap(({ comparison }) => comparison.setups.map(({ name }) => name)));
const heldOut = wholeLog.held_out && new Set(wholeLog.held_out);

/** What the run's task did in a tuning, if the log is of one. @param {Run} run */
export const roleOf = ({ outcome }) => (heldOut && outcome ? (heldOut.has(outcome.task) ? "judged" : "chose") : null);

/** An id can be used again, as in two logs in a row. The data says where a run starts. @param {LogEvent} event */
function runOf({ run_id, starts_run }) {
  const uses = runsById.get(run_id) ?? [];
  const last = uses.at(-1);
  if (last && !starts_run) return last;
  /** @type {Run} */
  const run = { id: run_id, use: uses.length + 1, events: [], agents: new Set(), counts: {} };
  uses.push(run);
  runsById.set(run_id, uses);
  runs.push(run);
  return run;
}

/** The host's no is no trouble of the model's. @param {LogEvent} event */
export function isDeclined({ kind, reason }) {
  return kind === "refusal" && reason === "declined";
}

/** @param {Run} run @param {LogEvent} event */
function addEvent(run, event) {
  const count = (/** @type {string} */ key, more = 1) => (run.counts[key] = (run.counts[key] ?? 0) + more);
  count(isDeclined(event) ? "declined" : event.kind);
  if (event.is_error) count("failed_tool");
  if (event.agent_name) run.agents.add(event.agent_name);
  if (event.kind === "outcome") {
    const outcome = /** @type {LogEvent & Outcome} */ (event);
    // As the comparison names them.
    if (wholeLog.versions) outcome.setup += ` (${wholeLog.versions[outcome.log]})`;
    run.outcome = outcome;
    run.counts.wrong_action = outcome.wrong_actions ?? 0;
  } else if (event.kind === "usage") count("tokens", (event.input_tokens ?? 0) + (event.output_tokens ?? 0));
  else run.events.push(event);
}

/** @param {Run} run @returns {Record<string, string>} */
export const addressOf = ({ id, use }) => (use > 1 ? { run: id, use: String(use) } : { run: id });

/** @param {URLSearchParams} address */
export const runAt = (address) => runsById.get(address.get("run") ?? "")?.[Number(address.get("use") ?? 1) - 1];

/** @param {Run} run */
export function resultOf({ outcome }) {
  if (!outcome) return "no outcome";
  return outcome.score === undefined ? "not scored" : outcome.score === 1 ? "solved" : "failed";
}
