// The page's address, which holds the open run and every filter, and its history.

import { element, field } from "./dom.js";

/** @import { Child } from "./dom.js" */

export const CONTROLS = ["search", "outcome", "setup", "failure", "role", "trouble"];
/** The choices in the comparison, which the address keeps while a run is open. */
const CHOICES = ["against", "tasks"];
export const UNFILTERED = Object.fromEntries([...CONTROLS, "thoughts"].map((id) => [id, ""]));

export const readAddress = () => new URLSearchParams(location.hash.slice(1));

/** @param {Record<string, string>} address */
const toHash = (address) => `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;

/** The search, the filters and the choices. @returns {Record<string, string>} */
export function settings() {
  return Object.fromEntries([
    ...CONTROLS.map((id) => [id, field(id).value]),
    ["thoughts", field("thoughts").checked ? "only" : ""],
    ...CHOICES.map((key) => [key, readAddress().get(key) ?? ""]),
  ]);
}

/** Adds the settings that the address does not name. @param {Record<string, string>} address */
export const withSettings = (address) => ({ ...address, ...settings(), ...address });
export const hashOf = (/** @type {Record<string, string>} */ address) => toHash(withSettings(address));

/** A link within this page. @param {Record<string, string>} address @param {string} className @param {...Child} children */
export function link(address, className, ...children) {
  const made = element("a", className, ...children);
  made.setAttribute("href", hashOf(address));
  return made;
}

/** Each letter of a search leads somewhere, and together they are one step for Back.
 * @param {Record<string, string>} address */
export function visit(address, isTyping = false) {
  const hash = toHash(address);
  if (hash === (location.hash || "#")) return;
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", hash);
}

/** Changes the address, and stays on this visit. @param {Record<string, string>} changes */
export function amendAddress(changes) {
  history.replaceState(history.state, "", toHash({ ...Object.fromEntries(readAddress()), ...changes }));
}
