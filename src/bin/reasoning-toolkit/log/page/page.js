// Shows what the address names, and wires up the controls.

import { CONTROLS, hashOf, readAddress, settings, thisVisit, visit } from "./address.js";
import { drawComparison } from "./comparison.js";
import { byId, counted, element, field } from "./dom.js";
import { fillFilters, followInList, listRuns, moveInList } from "./list.js";
import { addressOf, runAt, runs, wholeLog } from "./log.js";
import { query, searchFor } from "./search.js";
import { drawRuns } from "./timeline.js";

/** @import { Run } from "./log.js" */

const main = byId("timeline");
/** @type {Run[]} */
let listed = [];
/** The settings of the controls for which the list was made. */
let listedFor = "";
/** @type {Run | undefined} */
let shown;

/** How the reader left each view: which calls were unfolded, and where it was scrolled to.
 * @type {Map<string, { unfolded: boolean[], scroll: [number, number] }>} */
const places = new Map();
/** @type {string | undefined} */
let view;

function relist() {
  const wanted = JSON.stringify(settings());
  if (wanted === listedFor) return;
  listedFor = wanted;
  searchFor(field("search").value, field("thoughts").checked);
  listed = listRuns();
  field("next").disabled = !query.pattern || !listed.length;
}

function show(goesToMatch = false) {
  const address = readAddress();
  const folds = () => [...main.querySelectorAll("details")];
  if (view) places.set(view, { unfolded: folds().map(({ open }) => open), scroll: [main.scrollTop, scrollY] });
  for (const id of CONTROLS) if (field(id).value !== (address.get(id) ?? "")) field(id).value = address.get(id) ?? "";
  field("thoughts").checked = address.has("thoughts");
  relist();

  shown = address.has("run") ? runAt(address) : wholeLog.comparison ? undefined : listed[0];
  if (shown) main.replaceChildren(...drawRuns(shown, address.get("beside")));
  else if (address.has("run")) say(`This log has no run ${address.get("run")}.`);
  else if (!listed.length) say(runs.length ? "No run matches." : "The log is empty.");
  else if (wholeLog.comparison) main.replaceChildren(drawComparison(wholeLog.comparison));
  document.title = shown ? `Run ${shown.id}` : "Reasoning log";
  followInList(shown);

  main.scrollTop = 0;
  if (!moveToNextMatch() && address.has("run")) main.scrollIntoView();
  byId("home").setAttribute("href", hashOf({}));

  view = JSON.stringify([shown && addressOf(shown), ...["beside", "search", "thoughts"].map((key) => address.get(key))]);
  const place = goesToMatch ? undefined : places.get(view);
  if (!place) return;
  folds().forEach((details, index) => (details.open = place.unfolded[index]));
  restoreScroll(...place.scroll);
}

const say = (/** @type {string} */ text) => main.replaceChildren(element("p", "soft", text));

/** A long grid is drawn in parts, so the place may first need more of them. @param {number} inMain @param {number} inWindow */
function restoreScroll(inMain, inWindow) {
  const more = /** @type {HTMLElement | null} */ (main.querySelector(".more"));
  while (more && !more.hidden && main.scrollHeight < inMain + inWindow + innerHeight) more.click();
  main.scrollTop = inMain;
  scrollTo(0, inWindow);
}

/** @param {Record<string, string>} address */
function goTo(address, { isAutomatic = false, goesToMatch = false } = {}) {
  visit(address, isAutomatic);
  show(goesToMatch);
}

/** Within the run that is shown. Returns whether there was one. */
function moveToNextMatch() {
  const marks = [...(main.querySelector("article")?.querySelectorAll("mark") ?? [])];
  const position = marks.findIndex((mark) => mark.className === "current");
  const next = marks[position + 1];
  if (!next) return false;
  marks[position]?.classList.remove("current");
  Object.assign(next, { className: "current", tabIndex: -1 });
  next.closest("details")?.setAttribute("open", "");
  next.scrollIntoView({ block: "center" });
  return true;
}

function nextMatch() {
  if (!query.pattern || !listed.length) return;
  if (!moveToNextMatch()) goTo(addressOf(listed[(listed.findIndex((run) => run === shown) + 1) % listed.length]), { goesToMatch: true });
  /** @type {HTMLElement | null} */ (main.querySelector("mark.current"))?.focus({ preventScroll: true });
}

function refilter() {
  relist();
  const { from } = thisVisit();
  const wasOpen = from === undefined ? shown : runAt(new URLSearchParams(from));
  const isUnfiltered = listed.length === runs.length && !query.pattern;
  const run = [wasOpen, shown].find((run) => run && listed.includes(run)) ?? listed[0];
  goTo(run && (wasOpen || !isUnfiltered) ? addressOf(run) : {}, { isAutomatic: true, goesToMatch: Boolean(query.pattern) });
}

/** @param {MouseEvent} event */
function followLink(event) {
  const target = /** @type {HTMLElement} */ (event.target).closest("a");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The second click of a double click would land on whatever the first has opened.
  if (event.detail < 2) goTo(Object.fromEntries(new URLSearchParams(target.hash.slice(1))));
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

for (const id of ["thoughts", ...CONTROLS]) byId(id).oninput = refilter;
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && nextMatch());
main.addEventListener("keydown", ({ key, target }) => key === "Enter" && target === main.querySelector("mark.current") && nextMatch());
byId("next").onclick = nextMatch;
byId("skip").onclick = () => main.focus();
byId("theme").onclick = switchTheme;
byId("runs").onkeydown = moveInList;
document.onclick = followLink;
history.scrollRestoration = "manual";
onpopstate = () => show();
onbeforeprint = () => main.querySelectorAll("details").forEach((details) => (details.open = true));

byId("home").hidden = !wholeLog.comparison;
byId("unreadable").hidden = wholeLog.unreadable_lines === 0;
byId("unreadable").textContent = `${counted(wholeLog.unreadable_lines, "line")} of the log could not be read.`;
fillFilters();
show();
