// Makes elements. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | false | undefined} Child */

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} tag @param {string} className @param {...Child} children */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

const DRAWN_AT_ONCE = 200;

/** Draws the part of many items that holds the one at `position` into `parent`. Returns the buttons
 * that draw the parts before and after it.
 * @template Item @param {HTMLElement} parent @param {Item[]} items @param {(item: Item) => HTMLElement} draw */
export function drawInParts(parent, items, draw, position = 0) {
  const [earlier, more] = [element("button", "earlier soft"), element("button", "more soft")];
  let start = position - (position % DRAWN_AT_ONCE);
  let end = start;
  const label = () => {
    Object.assign(earlier, { textContent: `Show earlier (${number(start)} left)`, hidden: start === 0 });
    Object.assign(more, { textContent: `Show more (${number(items.length - end)} left)`, hidden: end >= items.length });
  };
  earlier.onclick = () => {
    start -= DRAWN_AT_ONCE;
    parent.prepend(...items.slice(start, start + DRAWN_AT_ONCE).map(draw));
    label();
  };
  more.onclick = () => {
    parent.append(...items.slice(end, (end += DRAWN_AT_ONCE)).map(draw));
    label();
  };
  more.click();
  return { earlier, more };
}

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
export const number = (/** @type {number} */ value) => NUMBERS.format(value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
