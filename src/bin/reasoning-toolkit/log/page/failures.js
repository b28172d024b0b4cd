// Draws why each setup's runs failed, and the harm that they did. Each count leads to its runs.

import { UNFILTERED, link } from "./address.js";
import { counted, element, number } from "./dom.js";
import { addressOf, roleOf, runs } from "./log.js";
import { NO_KIND, failureInWords, failureOf } from "./words.js";

/** @import { Run, Section, Summary } from "./log.js" */

/** Lists the setup's runs under a filter, and opens the first.
 * @param {string} text @param {string} setup @param {string | null} role
 * @param {Record<string, string>} filter @param {(run: Run) => boolean} passes */
function linkToRuns(text, setup, role, filter, passes) {
  const first = runs.find((run) => run.outcome?.setup === setup && roleOf(run) === role && passes(run));
  return first ? link({ ...addressOf(first), ...UNFILTERED, setup, role: role ?? "", ...filter }, "failed", text) : text;
}

/** Nothing, if no setup has a count. @param {Summary} setup @param {Section} section */
export function drawWrongActions({ name, wrong_actions }, { role, comparison }) {
  if (wrong_actions === null) return comparison.setups.some((other) => other.wrong_actions !== null) ? [" · wrong actions not recorded"] : [];
  const didHarm = (/** @type {Run} */ run) => run.counts.wrong_action > 0;
  return [" · ", linkToRuns(counted(wrong_actions, "wrong action"), name, role, { trouble: "wrong action" }, didHarm)];
}

/** A table of kinds by setups, the commonest first. @param {Section} section */
export function drawFailures({ role, comparison: { setups } }) {
  const sum = (/** @type {number[]} */ counts) => counts.reduce((sum, count) => sum + count, 0);
  const kinds = new Set(setups.flatMap(({ failure_kinds }) => Object.keys(failure_kinds)));
  if (!kinds.size) return [];
  const rows = [...kinds].map((kind) => ({ failure: failureInWords(kind), counts: setups.map(({ failure_kinds }) => failure_kinds[kind] ?? 0) }));
  rows.sort((one, other) => sum(other.counts) - sum(one.counts));
  const unexplained = setups.map(({ runs, solved, failure_kinds }) => runs - solved - sum(Object.values(failure_kinds)));
  if (unexplained.some(Boolean)) rows.push({ failure: NO_KIND, counts: unexplained });

  const body = rows.map(({ failure, counts }) => {
    const cells = setups.map(({ name }, column) => {
      if (!counts[column]) return element("td", "soft", unexplained[column] ? "–" : "0");
      return element("td", "", linkToRuns(number(counts[column]), name, role, { failure }, (run) => failureOf(run) === failure));
    });
    return element("tr", "", element("th", "", failure), ...cells);
  });
  const head = element("tr", "", element("th", "", "Kind"), ...setups.map(({ name }) => element("th", "setup", name)));
  return [
    element("h2", "", "Why runs failed"),
    element("p", "soft", "Each count opens its runs."),
    element("div", "grid failures", element("table", "", element("thead", "", head), element("tbody", "", ...body))),
  ];
}
