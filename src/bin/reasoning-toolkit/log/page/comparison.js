// Draws an evaluation: pass rates, verdicts, and a grid of tasks by setups.

import { UNFILTERED, link, readAddress } from "./address.js";
import { counted, drawInParts, element, number } from "./dom.js";
import { drawFailures, drawWrongActions } from "./failures.js";
import { addressOf, resultOf, roleOf, runsByTask, wholeLog } from "./log.js";
import { outcomeInWords } from "./words.js";

/** @import { Pair, Run, Section, Summary } from "./log.js" */

const SYMBOLS = new Map([["solved", "✓"], ["failed", "✗"]]);
const ROLES = new Map([
  ["judged", "The tuning held these tasks out, and judged its winner on them."],
  ["chose", "The tuning chose its winner on these tasks, so they flatter it. A setup that was dropped early had fewer of them."],
]);

/** Rounds a half up. Nine digits drop the error that makes 0.575 × 100 less than 57.5.
 * @param {number} share @param {Intl.NumberFormatOptions} [options] */
const points = (share, options) => Number((share * 100).toFixed(9)).toLocaleString("en", { maximumFractionDigits: 0, ...options });
const signedPoints = (/** @type {number} */ share) => points(share, { signDisplay: "exceptZero" });

/** Only all is 100%, and only none is 0%. @param {number} share */
function percent(share) {
  const roundings = [0, 1, 2, 3].map((maximumFractionDigits) => points(share, { maximumFractionDigits }));
  return `${roundings.find((rounded) => !["0", "100"].includes(rounded)) ?? roundings[0]}%`;
}

export function drawComparison() {
  const address = readAddress();
  const section = wholeLog.sections.find(({ role }) => role === address.get("role")) ?? wholeLog.sections[0];
  const { setups } = section.comparison;
  const { comparisons, notes } = section.against.find(({ baseline }) => baseline === address.get("against")) ?? section.comparison;
  const baselines = setups.length > 1 ? setups.map(({ name }) => new Option(`Compare with ${name}`, name)) : [];
  return element(
    "article",
    "comparison",
    ...drawRoles(section),
    element("h2", "", "Pass rates"),
    element("p", "soft", "The dot is the share of tasks solved, and the line is its 95% interval."),
    element("div", "rates", ...setups.flatMap((setup) => drawRate(setup, section)), element("div", "axis soft", ...["0%", "50%", "100%"].map((tick) => element("span", "", tick)))),
    drawChoice("against", "Baseline", section.comparison.comparisons.length ? "Compare with the usual baselines" : "Compare with…", baselines),
    ...comparisons.filter((pair) => pair.tasks > 0).map(drawVerdict),
    ...notes.map((note) => element("p", "soft", `Note: ${note}`)),
    ...drawFailures(section),
    element("h2", "", "Tasks"),
    ...drawTasks(section, comparisons.filter((pair) => pair === comparisons.find(({ setup }) => setup === pair.setup))),
  );
}

/** The two kinds of task in a tuning. @param {Section} shown */
function drawRoles(shown) {
  if (!shown.role) return [];
  const tabs = wholeLog.sections.map(({ role }) => {
    const tab = link({ ...UNFILTERED, role: role ?? "", against: "", tasks: "" }, "tag", `Tasks that ${role}`);
    tab.ariaCurrent = String(role === shown.role);
    return tab;
  });
  return [element("p", "head roles", ...tabs), element("p", "soft", ROLES.get(shown.role))];
}

/** The address holds its value under its id.
 * @param {string} id @param {string} ariaLabel @param {string} unchosen @param {HTMLOptionElement[]} options */
function drawChoice(id, ariaLabel, unchosen, options) {
  const choice = document.createElement("select");
  choice.append(new Option(unchosen, ""), ...options);
  const value = options.find(({ value }) => value === readAddress().get(id))?.value ?? "";
  return Object.assign(choice, { id, ariaLabel, hidden: !options.length, value });
}

/** @param {Summary} setup @param {Section} section */
function drawRate(setup, section) {
  const { name, runs, solved, pass: [rate], low, high, runs_with_thought, tokens_per_run } = setup;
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
    element("span", "soft", `${number(solved)} of ${number(runs)}`, ...drawWrongActions(setup, section), ` · ${counted(runs_with_thought, "run")} with a thought${cost}`),
  ];
}

/** @param {Pair} pair */
function drawVerdict({ setup, baseline, tasks, difference, low, high, verdict, more_harm, tasks_needed, won, lost }) {
  const headline = verdict === "unclear" ? `It is unclear whether ${setup} differs from ${baseline}.` : `${setup} is ${verdict} than ${baseline}.`;
  const size = `${signedPoints(difference)} points (95% interval: ${signedPoints(low)} to ${signedPoints(high)}).`;
  const needed = tasks_needed === null ? "" : ` About ${counted(tasks_needed, "task")} would tell.`;
  const details = ` ${size} Of ${counted(tasks, "task")} it won ${won.length} and lost ${lost.length}.${needed}`;
  const harm = more_harm && element("strong", "bad", ` ${verdict === "better" ? "But it" : "It"} also does more harm, with more wrong actions.`);
  return element("p", `verdict ${verdict}${more_harm ? " harmful" : ""}`, element("strong", "", headline), harm, details);
}

/** The grid, and a choice of its tasks. @param {Section} section @param {Pair[]} pairs One for each setup. */
function drawTasks({ role, comparison: { setups } }, pairs) {
  /** @type {Map<string, Set<string | undefined>>} */
  const groups = new Map(pairs.flatMap(({ setup, won, lost }) => [[`won by ${setup}`, new Set(won)], [`lost by ${setup}`, new Set(lost)]]));
  const choice = drawChoice("tasks", "Tasks", "All tasks", [...groups].map(([name, tasks]) => new Option(`Tasks ${name} (${number(tasks.size)})`, name)));
  const tasks = [...runsByTask].filter(([task, [run]]) => roleOf(run) === role && (groups.get(choice.value)?.has(task) ?? true));
  const [baseline, ...others] = new Set(pairs.map((pair) => pair.baseline));
  const arrows = pairs.length ? `; ▲ won and ▼ lost against ${others.length ? "the same setup in the first log" : baseline}` : "";
  return [
    element("p", "soft", `✓ solved, ✗ failed, – not scored${arrows}. Each mark opens its run.`),
    choice,
    ...(tasks.length ? drawGrid(setups, tasks, groups) : [element("p", "soft", `No task was ${choice.value}.`)]),
  ];
}

/** @param {Summary[]} setups @param {[string | undefined, Run[]][]} tasks @param {Map<string, Set<string | undefined>>} groups */
function drawGrid(setups, tasks, groups) {
  const head = element("tr", "", element("th", "", "Task"), ...setups.map(({ name }) => element("th", "setup", name)));
  const body = element("tbody", "");
  const { more } = drawInParts(body, tasks, ([task, runs]) => {
    const cells = setups.map(({ name }) => {
      const result = ["won", "lost"].find((result) => groups.get(`${result} by ${name}`)?.has(task));
      return element("td", result ?? "", ...runs.filter((run) => run.outcome?.setup === name).map(drawMark));
    });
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
