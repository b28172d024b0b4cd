// The page's address, which holds the open run and every filter, and its history.

import { element, field } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** Where a search or a filter has led, a visit knows the address `from` which the reader set out.
 * @typedef {{ from?: string }} Visit */

export const CONTROLS = ["search", "outcome", "setup", "trouble"];

export const readAddress = () => new URLSearchParams(location.hash.slice(1));
/** @returns {Visit} */
export const thisVisit = () => history.state ?? {};

/** @param {Record<string, string>} address */
const toHash = (address) => `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;

/** The search and the filters. @returns {Record<string, string>} */
export function settings() {
  return { ...Object.fromEntries(CONTROLS.map((id) => [id, field(id).value])), thoughts: field("thoughts").checked ? "only" : "" };
}

/** Keeps the search and the filters. @param {Record<string, string>} address */
export const hashOf = (address) => toHash({ ...address, ...settings() });

/** A link within this page. @param {Record<string, string>} address @param {string} className @param {...Child} children */
export function link(address, className, ...children) {
  const made = element("a", className, ...children);
  made.setAttribute("href", hashOf(address));
  return made;
}

/** Each letter of a search leads somewhere, and together they are one step for Back.
 * @param {Record<string, string>} address */
export function visit(address, isAutomatic = false) {
  const [hash, { from }] = [hashOf(address), thisVisit()];
  const state = isAutomatic ? { from: from ?? location.hash.slice(1) } : {};
  const isSameStep = hash === (location.hash || "#") || (isAutomatic && from !== undefined);
  history[isSameStep ? "replaceState" : "pushState"](state, "", hash);
}

/** Changes the address, and stays on this visit. @param {Record<string, string>} changes */
export function amendAddress(changes) {
  history.replaceState(history.state, "", toHash({ ...Object.fromEntries(readAddress()), ...changes }));
}
