// Draws a run, and beside it the same task under another setup.

import { link } from "./address.js";
import { element } from "./dom.js";
import { addressOf, isDeclined, resultOf, runsByTask, setupNames } from "./log.js";
import { marked } from "./search.js";
import { ACTIVITY, TROUBLES, describe, factsOf, outcomeInWords, tally, whyStopped } from "./words.js";

/** @import { LogEvent, Run } from "./log.js" */

const BAR_REM = 3.6;
const FOLDED_CHARS = 200;

/** What the reader has unfolded or folded, by the position of an event's payload.
 * @type {Map<LogEvent, boolean[]>} */
const folds = new Map();

/** @param {Run} run @param {string | null} wantedSetup */
export function drawRuns(run, wantedSetup) {
  const others = counterparts(run);
  const beside = others.find((other) => other.outcome?.setup === wantedSetup) ?? others[0];
  if (!beside) return [drawRun(run)];
  const choices = others.map((other) => {
    const setup = other.outcome?.setup ?? "";
    const choice = link({ ...addressOf(run), beside: setup }, "tag", `${setup}: ${resultOf(other)}`);
    choice.ariaCurrent = String(other === beside);
    return choice;
  });
  return [
    element("p", "head beside soft", "Beside it, the same task under", ...choices),
    element("div", "pair", drawRun(run), drawRun(beside)),
  ];
}

/** One run of the task for each other setup. Those that ended otherwise tell most, and come first. @param {Run} run */
function counterparts(run) {
  const ofTask = runsByTask.get(run.outcome?.task) ?? [];
  const unlikeFirst = (/** @type {Run[]} */ runs) => {
    const rank = (/** @type {Run} */ other) => (resultOf(other) === "not scored" ? 2 : Number(resultOf(other) === resultOf(run)));
    return runs.toSorted((one, other) => rank(one) - rank(other));
  };
  const setups = [...setupNames].filter((name) => name !== run.outcome?.setup);
  return unlikeFirst(setups.flatMap((name) => unlikeFirst(ofTask.filter((other) => other.outcome?.setup === name)).slice(0, 1)));
}

/** @param {Run} run */
function drawRun(run) {
  const list = element("ol", "");
  for (const event of run.events) list.append(drawEvent(event, run));
  const time = run.events[0]?.time;
  const counts = tally([run], [...ACTIVITY, ["usage", "request"], ["tokens", "token"]]);
  return element(
    "article",
    "",
    marked("h2", "", `Run ${run.id}`),
    marked("p", "soft", factsOf(run)),
    element("p", "soft", [time && new Date(time).toLocaleString(), counts].filter(Boolean).join(" · ")),
    marked("p", "soft bad", tally([run], TROUBLES)),
    marked("p", "bad stopped", whyStopped(run)),
    marked("p", `outcome ${resultOf(run)}`, outcomeInWords(run)),
    drawConfidence(run, list),
    list,
  );
}

/** A bar for each step, which leads to it. @param {Run} run @param {HTMLElement} list */
function drawConfidence(run, list) {
  if (run.events.every((event) => event.step?.confidence === undefined)) return undefined;
  const bars = element("div", "bars");
  run.events.forEach(({ step }, index) => {
    if (!step) return;
    const bar = element("span", step.confidence === undefined ? "bar unstated" : "bar");
    bar.style.height = `${(step.confidence ?? 0) * BAR_REM}rem`;
    const button = element("button", "", element("span", "", step.confidence?.toFixed(2) ?? "–"), bar);
    button.title = step.title ?? "";
    button.onclick = () => list.children[index].scrollIntoView({ behavior: "smooth", block: "center" });
    bars.append(button);
  });
  return element("figure", "", element("figcaption", "soft", "Stated confidence, step by step"), bars);
}

/** @param {LogEvent} event @param {Run} run */
function drawEvent(event, run) {
  const { label, title, tags, text, payloads, remarks, notes } = describe(event, run);
  const isThought = Boolean(event.step);
  const head = element(
    "div",
    "head",
    marked("span", "label", label),
    marked("strong", "", title, isThought),
    ...tags.map((tag) => marked("span", "tag", tag)),
    event.time && element("time", "soft", new Date(event.time).toLocaleTimeString()),
  );
  const body = element(
    "div",
    "body",
    marked("p", "text", text, isThought),
    ...payloads.map((payload, position) => drawPayload(payload, event, position)),
    ...remarks.map((remark) => marked("p", "soft", remark, isThought)),
    ...notes.map((note) => marked("p", "soft", note)),
  );
  return element("li", isDeclined(event) ? "declined" : event.is_error ? `${event.kind} failed` : event.kind, head, body);
}

/** Arguments or a result, each folded to a line of its own.
 * @param {[string, string]} payload @param {LogEvent} event @param {number} position */
function drawPayload([label, text], event, position) {
  const summary = element("summary", "", element("span", "label", label), " ", element("span", "folded", text.slice(0, FOLDED_CHARS)));
  const details = element("details", "", summary, marked("pre", "", text));
  details.toggleAttribute("open", folds.get(event)?.[position] ?? Boolean(details.querySelector("mark")));
  summary.onclick = () => {
    const chosen = folds.get(event) ?? [];
    chosen[position] = !details.hasAttribute("open");
    folds.set(event, chosen);
  };
  return details;
}
