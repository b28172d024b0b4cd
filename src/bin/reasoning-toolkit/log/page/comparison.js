// Draws an evaluation: pass rates, verdicts, and a grid of tasks by setups.

import { amendAddress, link, readAddress } from "./address.js";
import { counted, drawInParts, element, number } from "./dom.js";
import { addressOf, resultOf, runsByTask } from "./log.js";
import { outcomeInWords } from "./words.js";

/** @import { Comparison, Pair, Run, Summary } from "./log.js" */

const SYMBOLS = new Map([["solved", "✓"], ["failed", "✗"]]);
/** Only all is 100%, and only none is 0%. @param {number} share */
function percent(share) {
  const digits = [0, 1, 2, 3].find((digits) => ![0, 100].includes(Number((share * 100).toFixed(digits))));
  return `${(share * 100).toFixed(digits ?? 0)}%`;
}
const signedPoints = (/** @type {number} */ share) => (share * 100).toLocaleString("en", { maximumFractionDigits: 0, signDisplay: "exceptZero" });

/** @param {Comparison} comparison */
export function drawComparison({ setups, comparisons, notes }) {
  return element(
    "article",
    "comparison",
    element("h2", "", "Pass rates"),
    element("p", "soft", "The dot is the share of tasks solved, and the line is its 95% interval."),
    element("div", "rates", ...setups.flatMap(drawRate), element("div", "axis soft", ...["0%", "50%", "100%"].map((tick) => element("span", "", tick)))),
    ...comparisons.filter((pair) => pair.tasks > 0).map(drawVerdict),
    ...notes.map((note) => element("p", "soft", `Note: ${note}`)),
    element("h2", "", "Tasks"),
    element("p", "soft", `✓ solved, ✗ failed, – not scored; ▲ won and ▼ lost against ${setups[0].name}. Each mark opens its run.`),
    ...drawTasks(setups, comparisons.filter((pair) => pair.baseline === setups[0].name)),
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
    element("span", "soft", `${number(solved)} of ${number(runs)} · ${counted(runs_with_thought, "run")} with a thought${cost}`),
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

/** The grid, and a choice of its tasks. @param {Summary[]} setups @param {Pair[]} pairs */
function drawTasks(setups, pairs) {
  /** @type {Map<string, Set<string | undefined>>} */
  const groups = new Map(pairs.flatMap(({ setup, won, lost }) => [[`won by ${setup}`, new Set(won)], [`lost by ${setup}`, new Set(lost)]]));
  const [choice, grid] = [document.createElement("select"), element("div", "")];
  choice.append(new Option("All tasks", ""), ...[...groups].map(([name, tasks]) => new Option(`Tasks ${name} (${number(tasks.size)})`, name)));
  Object.assign(choice, { id: "tasks", ariaLabel: "Tasks", hidden: !groups.size, value: readAddress().get("tasks") ?? "" });
  const draw = () => {
    const tasks = [...runsByTask].filter(([task]) => groups.get(choice.value)?.has(task) ?? true);
    grid.replaceChildren(...(tasks.length ? drawGrid(setups, tasks, groups) : [element("p", "soft", `No task was ${choice.value}.`)]));
  };
  choice.oninput = () => {
    amendAddress({ tasks: choice.value });
    draw();
  };
  draw();
  return [choice, grid];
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
