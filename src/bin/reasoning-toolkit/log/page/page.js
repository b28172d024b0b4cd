// Shows what the address names, and wires up the controls.

import { CONTROLS, amendAddress, hashOf, readAddress, settings, visit, withSettings } from "./address.js";
import { drawComparison } from "./comparison.js";
import { byId, counted, element, field } from "./dom.js";
import { fillFilters, followInList, listRuns, moveInList } from "./list.js";
import { addressOf, runAt, runs, wholeLog } from "./log.js";
import { query, searchFor } from "./search.js";
import { drawRuns } from "./timeline.js";

/** @import { Run } from "./log.js" */

const main = byId("timeline");
const hasComparison = wholeLog.sections.length > 0;
/** @type {Run[]} */
let listed = [];
/** The settings of the controls for which the list was made. */
let listedFor = "";
/** @type {Run | undefined} */
let shown;
/** The same, but it outlasts a search that finds nothing. @type {Run | undefined} */
let reading;

/** The setup that the reader put beside each run. @type {Map<Run | undefined, string>} */
const besides = new Map();
/** How the reader left each view: at which match, and where it was scrolled to.
 * @type {Map<string, { match: number, scroll: [number, number] }>} */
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
  /** @type {[number, number]} */
  const scroll = [main.scrollTop, scrollY];
  const wasShown = shown;
  if (view) places.set(view, { match: currentMatch(), scroll });
  for (const id of CONTROLS) if (field(id).value !== (address.get(id) ?? "")) field(id).value = address.get(id) ?? "";
  field("thoughts").checked = address.has("thoughts");
  relist();

  shown = address.has("run") ? runAt(address) : hasComparison ? undefined : listed[0];
  if (shown) main.replaceChildren(...drawRuns(shown, address.get("beside")));
  else if (address.has("run")) say(`This log has no run ${address.get("run")}.`);
  else if (!listed.length) say(runs.length ? "No run matches." : "The log is empty.");
  else if (hasComparison) main.replaceChildren(drawComparison());
  if (listed.length) reading = shown;
  if (shown) besides.set(shown, address.get("beside") ?? "");
  document.title = shown ? `Run ${shown.id}` : "Reasoning log";
  followInList(shown);
  byId("home").setAttribute("href", hashOf({}));

  view = JSON.stringify([shown && addressOf(shown), ...["beside", "search", "thoughts"].map((key) => address.get(key))]);
  const staysPut = shown && shown === wasShown && !query.pattern;
  const place = goesToMatch ? undefined : staysPut ? { match: -1, scroll } : places.get(view);
  if (place) {
    matches()[place.match]?.classList.add("current");
    return restoreScroll(...place.scroll);
  }
  main.scrollTop = 0;
  if (!moveToNextMatch() && address.has("run")) main.scrollIntoView();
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
function goTo(address, { isTyping = false, goesToMatch = false } = {}) {
  visit({ ...address, beside: address.beside ?? besides.get(runAt(new URLSearchParams(address))) ?? "" }, isTyping);
  show(goesToMatch);
}

const matches = () => [...(main.querySelector("article")?.querySelectorAll("mark") ?? [])];
const currentMatch = () => matches().findIndex((mark) => mark.className === "current");

/** Within the run that is shown. Returns whether there was one. */
function moveToNextMatch() {
  const [marks, position] = [matches(), currentMatch()];
  const next = marks[position + 1];
  if (!next) return false;
  marks[position]?.classList.remove("current");
  Object.assign(next, { className: "current", tabIndex: -1 });
  next.closest("details:not([open])")?.querySelector("summary")?.click();
  next.scrollIntoView({ block: "center" });
  return true;
}

function nextMatch() {
  if (!query.pattern || !listed.length) return;
  if (!moveToNextMatch()) goTo(withSettings(addressOf(listed[(listed.findIndex((run) => run === shown) + 1) % listed.length])), { goesToMatch: true });
  /** @type {HTMLElement | null} */ (main.querySelector("mark.current"))?.focus({ preventScroll: true });
}

/** The open run stays open for as long as it is listed. @param {string} control */
function refilter(control) {
  relist();
  const isUnfiltered = listed.length === runs.length && !query.pattern;
  const run = reading && listed.includes(reading) ? reading : isUnfiltered ? undefined : listed[0];
  const goesToMatch = Boolean(query.pattern) && ["search", "thoughts"].includes(control);
  goTo(withSettings(run ? addressOf(run) : {}), { isTyping: control === "search", goesToMatch });
}

/** Takes a choice in the comparison. @param {Event} event */
function choose({ target }) {
  const { id, value } = /** @type {HTMLSelectElement} */ (target);
  amendAddress({ [id]: value });
  show();
  byId(id).focus({ preventScroll: true });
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

for (const id of ["thoughts", ...CONTROLS]) byId(id).oninput = () => refilter(id);
main.onchange = choose;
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

byId("home").hidden = !hasComparison;
byId("unreadable").hidden = wholeLog.unreadable_lines === 0;
byId("unreadable").textContent = `${counted(wholeLog.unreadable_lines, "line")} of the log could not be read.`;
fillFilters();
show();
