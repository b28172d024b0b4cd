// The page's address, which holds the open run and every filter, and its history.

import { byId } from "./dom.js";

/** @typedef {{ isAutomatic?: boolean, scroll?: [main: number, window: number] }} Visit */

export const readAddress = () => new URLSearchParams(location.hash.slice(1));
/** @returns {Visit} */
export const thisVisit = () => history.state ?? {};

/** @param {Record<string, string>} address */
const toHash = (address) => `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;

/** Where a search or a filter has led is no step for Back: the next visit takes its place.
 * @param {Record<string, string>} address */
export function visit(address, isAutomatic = false) {
  if (thisVisit().isAutomatic) return history.replaceState({ isAutomatic }, "", toHash(address));
  history.replaceState({ scroll: [byId("timeline").scrollTop, scrollY] }, "");
  history.pushState({ isAutomatic }, "", toHash(address));
}

/** Changes the address, and stays on this visit. @param {Record<string, string>} changes */
export function amendAddress(changes) {
  history.replaceState(history.state, "", toHash({ ...Object.fromEntries(readAddress()), ...changes }));
}
