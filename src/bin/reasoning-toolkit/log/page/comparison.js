// Draws an evaluation: pass rates, verdicts, and a grid of tasks by setups.

import { counted, drawInParts, element, link, number } from "./dom.js";
import { addressOf, resultOf, runsByTask } from "./log.js";
import { outcomeInWords } from "./words.js";

/** @import { Comparison, Pair, Run, Summary } from "./log.js" */

const SYMBOLS = new Map([["solved", "✓"], ["failed", "✗"]]);
const percent = (/** @type {number} */ share) => `${Math.round(share * 100)}%`;
const signedPoints = (/** @type {number} */ share) => (share * 100).toLocaleString("en", { maximumFractionDigits: 0, signDisplay: "exceptZero" });

/** @param {Comparison} comparison */
export function drawComparison({ setups, comparisons, notes }) {
  return element(
    "article",
    "comparison",
    element("h2", "", "Pass rates"),
    element("p", "soft", "The dot is the share of tasks solved, and the line is its 95% interval."),
    element("div", "rates", ...setups.flatMap(drawRate)),
    ...comparisons.filter((pair) => pair.tasks > 0).map(drawVerdict),
    ...notes.map((note) => element("p", "soft", `Note: ${note}`)),
    element("h2", "", "Tasks"),
    element("p", "soft", "✓ solved, ✗ failed, – not scored. Each mark opens its run."),
    ...drawGrid(setups),
  );
}

/** @param {Summary} setup */
function drawRate({ name, runs, solved, pass: [rate], low, high, runs_with_thought, tokens_per_run }) {
  const track = element("div", "track");
  if (low !== null && high !== null) {
    const [interval, dot] = [element("span", "interval"), element("span", "dot")];
    Object.assign(interval.style, { left: `${low * 100}%`, width: `${(high - low) * 100}%` });
    dot.style.left = `${rate * 100}%`;
    track.append(interval, dot);
    track.role = "img";
    track.title = `95% interval: ${percent(low)} to ${percent(high)}`;
  }
  const cost = tokens_per_run === null ? "" : ` · ${number(tokens_per_run)} tokens a run`;
  return [
    element("strong", "", name),
    track,
    element("strong", "rate", runs ? percent(rate) : "–"),
    element("span", "soft", `${number(solved)} of ${number(runs)} · thought in ${number(runs_with_thought)}${cost}`),
  ];
}

/** @param {Pair} pair */
function drawVerdict({ setup, baseline, tasks, difference, low, high, verdict, tasks_needed, won, lost }) {
  const headline = verdict === "unclear" ? `It is unclear whether ${setup} differs from ${baseline}.` : `${setup} is ${verdict} than ${baseline}.`;
  const size = `${signedPoints(difference)} points (95% interval: ${signedPoints(low)} to ${signedPoints(high)}).`;
  const needed = tasks_needed === null ? "" : ` About ${counted(tasks_needed, "task")} would tell.`;
  const details = ` ${size} Of ${counted(tasks, "task")} it won ${won.length} and lost ${lost.length}.${needed}`;
  return element("p", `verdict ${verdict}`, element("strong", "", headline), details);
}

/** @param {Summary[]} setups */
function drawGrid(setups) {
  const head = element("tr", "", element("th", "", "Task"), ...setups.map(({ name }) => element("th", "setup", name)));
  const body = element("tbody", "");
  const more = drawInParts(body, [...runsByTask], ([task, runs]) => {
    const cells = setups.map(({ name }) => element("td", "", ...runs.filter((run) => run.outcome?.setup === name).map(drawMark)));
    return element("tr", "", element("th", "", task), ...cells);
  });
  return [element("div", "grid", element("table", "", element("thead", "", head), body)), more];
}

/** @param {Run} run */
function drawMark(run) {
  const mark = link(addressOf(run), resultOf(run), SYMBOLS.get(resultOf(run)) ?? "–");
  mark.title = mark.ariaLabel = `${run.id}. ${outcomeInWords(run)}`;
  return mark;
}
