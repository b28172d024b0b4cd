// Shows what the address names, and wires up the controls.

import { drawComparison } from "./comparison.js";
import { byId, counted, element, field } from "./dom.js";
import { FILTERS, fillFilters, listRuns, markCurrentRow, moveInList } from "./list.js";
import { addressOf, runAt, runs, wholeLog } from "./log.js";
import { query, searchFor } from "./search.js";
import { drawRuns } from "./timeline.js";

/** @import { Run } from "./log.js" */

const main = byId("timeline");
/** @type {Run[]} */
let listed = [];
/** @type {Run | undefined} */
let shown;

function show() {
  const address = new URLSearchParams(location.hash.slice(1));
  shown = address.has("run") ? runAt(address) : wholeLog.comparison ? undefined : runs[0];
  if (shown) {
    main.replaceChildren(...drawRuns(shown, address.get("beside")));
  } else if (address.has("run")) {
    main.replaceChildren(element("p", "soft", `This log has no run ${address.get("run")}.`));
  } else {
    main.replaceChildren(wholeLog.comparison ? drawComparison(wholeLog.comparison) : element("p", "soft", "The log is empty."));
  }
  document.title = shown ? `Run ${shown.id}` : "Reasoning log";
  markCurrentRow(shown);
  main.scrollTop = 0;
  if (!moveToNextMatch() && shown && location.hash) main.scrollIntoView();
}

/** Typing must not leave a step for Back at every letter. @param {Run} run @param {"pushState" | "replaceState"} how */
function goTo(run, how) {
  history[how](null, "", `#${new URLSearchParams(addressOf(run))}`);
  show();
}

/** Within the run that is shown. Returns whether there was one. */
function moveToNextMatch() {
  const marks = [...(main.querySelector("article")?.querySelectorAll("mark") ?? [])];
  const position = marks.findIndex((mark) => mark.className === "current");
  const next = marks[position + 1];
  if (!next) return false;
  marks[position]?.classList.remove("current");
  next.className = "current";
  next.closest("details")?.setAttribute("open", "");
  next.scrollIntoView({ block: "center" });
  return true;
}

function nextMatch() {
  if (!query.pattern || !listed.length || moveToNextMatch()) return;
  goTo(listed[(listed.findIndex((run) => run === shown) + 1) % listed.length], "pushState");
}

function refilter() {
  searchFor(field("search").value, field("thoughts").checked);
  listed = listRuns();
  field("next").disabled = !query.pattern || !listed.length;
  const staysOnComparison = !shown && listed.length === runs.length && !query.pattern;
  if (!listed.length) main.replaceChildren(element("p", "soft", "No run matches."));
  else if (staysOnComparison || (shown && listed.includes(shown))) show();
  else goTo(listed[0], shown ? "replaceState" : "pushState");
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

for (const id of ["search", "thoughts", ...FILTERS.map(([id]) => id)]) byId(id).oninput = refilter;
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && nextMatch());
byId("next").onclick = nextMatch;
byId("skip").onclick = () => main.focus();
byId("theme").onclick = switchTheme;
byId("runs").onkeydown = moveInList;
onhashchange = show;
onbeforeprint = () => main.querySelectorAll("details").forEach((details) => (details.open = true));

byId("home").hidden = !wholeLog.comparison;
byId("unreadable").hidden = wholeLog.unreadable_lines === 0;
byId("unreadable").textContent = `${counted(wholeLog.unreadable_lines, "line")} of the log could not be read.`;
fillFilters();
listed = listRuns();
show();
