// The list of runs, and its filters.

import { link } from "./address.js";
import { byId, counted, drawInParts, element, field, number } from "./dom.js";
import { addressOf, resultOf, roleOf, runs } from "./log.js";
import { excerpt, firstMatch, query } from "./search.js";
import { ACTIVITY, TROUBLES, failureOf, reasonOf, tally } from "./words.js";

/** @import { Run } from "./log.js" */

const HEADLINE_CHARS = 200;
const hasKinds = runs.some((run) => run.outcome?.failure);

/** Each filter: its element, the words for no choice, and the choices that a run falls under.
 * @type {[id: string, any: string, choicesOf: (run: Run) => string | string[]][]} */
const FILTERS = [
  ["outcome", "Any outcome", (run) => (run.outcome ? [resultOf(run)] : [])],
  ["setup", "Any setup", (run) => (run.outcome ? [run.outcome.setup] : [])],
  ["failure", "Any kind of failure", (run) => (hasKinds ? (failureOf(run) ?? []) : [])],
  ["role", "Tasks that chose or judged", (run) => roleOf(run) ?? []],
  ["trouble", "With or without trouble", (run) => TROUBLES.filter(([kind]) => run.counts[kind]).map(([, noun]) => noun)],
];
/** @type {Map<Run, HTMLElement>} */
const rows = new Map();
/** @type {Run[]} */
let inList = [];

export function fillFilters() {
  for (const [id, any, choicesOf] of FILTERS) {
    const choices = new Set(runs.flatMap(choicesOf));
    byId(id).append(new Option(any, ""), ...[...choices].map((choice) => new Option(choice, choice)));
    byId(id).hidden = choices.size === 0;
  }
}

/** Lists the runs that pass the filters and the search, and returns them. */
export function listRuns() {
  const found = query.pattern ? runs.filter(firstMatch) : runs;
  const passing = (/** @type {string} */ butFor = "") => {
    const chosen = FILTERS.map(([id, , choicesOf]) => ({ choicesOf, value: id !== butFor && field(id).value }));
    return found.filter((run) => chosen.every(({ choicesOf, value }) => !value || [choicesOf(run)].flat().includes(value)));
  };
  // Each choice counts the runs that it would list.
  for (const [id, , choicesOf] of FILTERS) {
    const counts = Map.groupBy(passing(id).flatMap(choicesOf), (choice) => choice);
    for (const option of byId(id).querySelectorAll("option")) {
      if (option.value) option.text = `${option.value} (${counted(counts.get(option.value)?.length ?? 0, "run")})`;
    }
  }
  const listed = passing();

  const total = `${listed.length < runs.length ? `${number(listed.length)} of ` : ""}${counted(runs.length, "run")}`;
  byId("summary").textContent = [total, tally(listed, [...ACTIVITY, ...TROUBLES])].filter(Boolean).join(" · ");
  inList = listed;
  drawList(0);
  return listed;
}

/** @param {number} position */
function drawList(position) {
  rows.clear();
  const list = element("div", "");
  const { earlier, more } = drawInParts(list, inList, drawRow, position);
  byId("runs").replaceChildren(earlier, list, more);
  byId("runs").scrollTop = 0;
}

/** @param {Run} run */
function drawRow(run) {
  const headline = run.events.map(({ text, step }) => text ?? step?.title ?? step?.thought).find(Boolean) ?? "(no text)";
  const [result, troubles] = [resultOf(run), tally([run], TROUBLES)];
  const reason = result !== "solved" && reasonOf(run);
  const row = link(
    addressOf(run),
    "",
    element("p", "", headline.slice(0, HEADLINE_CHARS)),
    element("p", "soft", run.outcome && element("span", `label ${result}`, `${result} · `), run.id),
    reason && element("p", "soft reason", reason),
    troubles && element("p", "soft bad", troubles),
    excerpt(run),
  );
  row.tabIndex = -1;
  rows.set(run, row);
  return row;
}

/** Brings the row of the run that is shown into view. It is the list's one stop for the Tab key.
 * @param {Run | undefined} shown */
export function followInList(shown) {
  const [list, hadFocus] = [byId("runs"), byId("runs").contains(document.activeElement)];
  if (shown && !rows.has(shown) && inList.includes(shown)) drawList(inList.indexOf(shown));
  const current = shown && rows.get(shown);
  const stop = current ?? rows.values().next().value;
  for (const row of rows.values()) {
    row.ariaCurrent = String(row === current);
    row.tabIndex = row === stop ? 0 : -1;
  }
  if (hadFocus) stop?.focus({ preventScroll: true });
  if (!current) return;
  // `scrollIntoView` would also move the whole page on a phone.
  const [row, view] = [current.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(row.top - view.top, Math.max(0, row.bottom - view.bottom));
}

/** @param {KeyboardEvent} event */
export function moveInList(event) {
  const row = /** @type {HTMLElement} */ (event.target);
  const neighbour = () => ({ ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling })[event.key];
  if (neighbour() === null) {
    /** @type {HTMLElement | null} */ (byId("runs").querySelector(`${event.key === "ArrowUp" ? ".earlier" : ".more"}:not([hidden])`))?.click();
  }
  const next = neighbour();
  if (!(next instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  next.focus();
  next.click();
}
