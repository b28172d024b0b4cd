// What is being searched for, which runs hold it, and where.

import { element } from "./dom.js";
import { textsOf } from "./words.js";

/** @import { Run } from "./log.js" */

const EXCERPT_BEFORE = 18;
const EXCERPT_AFTER = 120;

/** @type {{ pattern?: RegExp, onlyThoughts: boolean }} */
export const query = { onlyThoughts: false };
/** @type {Map<Run, string[]>} */
const searchable = new Map();

/** A space and an underscore find each other, as the log and the page spell some names differently.
 * JSON is found however it is spaced, and with the log's backslashes before its quotes.
 * @param {string} words @param {boolean} onlyThoughts */
export function searchFor(words, onlyThoughts) {
  if (onlyThoughts !== query.onlyThoughts) searchable.clear();
  const source = (/** @type {string} */ piece) => {
    if (/^[\s_]/.test(piece)) return "[\\s_]+";
    return piece.endsWith('"') ? '\\\\?"' : piece.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  };
  const pieces = words.trim().replace(/\s*([:,[\]{}])\s*/g, "$1").match(/[\s_]+|\\"|[^]/g) ?? [];
  const canBeSpaced = (/** @type {number} */ index) => index > 0 && /[:,[\]{}]/.test(pieces[index - 1] + pieces[index]);
  const escaped = pieces.map((piece, index) => (canBeSpaced(index) ? "\\s*" : "") + source(piece)).join("");
  query.pattern = escaped ? new RegExp(`(${escaped})`, "i") : undefined;
  query.onlyThoughts = onlyThoughts;
}

/** The run's first text with a match. @param {Run} run */
export function firstMatch(run) {
  if (!query.pattern) return undefined;
  if (!searchable.has(run)) searchable.set(run, textsOf(run, query.onlyThoughts));
  return searchable.get(run)?.find((text) => query.pattern?.test(text));
}

/** @param {Run} run */
export function excerpt(run) {
  const text = firstMatch(run);
  if (!text || !query.pattern) return undefined;
  const start = Math.max(0, text.search(query.pattern) - EXCERPT_BEFORE);
  return marked("p", "excerpt soft", `${start ? "…" : ""}${text.slice(start, start + EXCERPT_AFTER)}`, true);
}

/** An element with the matches marked, or nothing for no text.
 * @param {string} tag @param {string} className @param {string | undefined} text */
export function marked(tag, className, text, isThought = false) {
  if (!text) return undefined;
  const made = element(tag, className);
  const pieces = query.pattern && (isThought || !query.onlyThoughts) ? text.split(query.pattern) : [text];
  pieces.forEach((piece, index) => made.append(index % 2 ? element("mark", "", piece) : piece));
  return made;
}
