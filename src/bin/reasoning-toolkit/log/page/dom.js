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

/** A link within this page. @param {Record<string, string>} address @param {string} className @param {...Child} children */
export function link(address, className, ...children) {
  const made = element("a", className, ...children);
  made.setAttribute("href", `#${new URLSearchParams(address)}`);
  return made;
}

const DRAWN_AT_ONCE = 200;

/** Draws the first of many items into `parent`, and returns a button that draws the next.
 * @template Item @param {HTMLElement} parent @param {Item[]} items @param {(item: Item) => HTMLElement} draw */
export function drawInParts(parent, items, draw) {
  const more = element("button", "more soft");
  let drawn = 0;
  const drawNext = () => {
    parent.append(...items.slice(drawn, (drawn += DRAWN_AT_ONCE)).map(draw));
    more.textContent = `Show more (${number(items.length - drawn)} left)`;
    more.hidden = drawn >= items.length;
  };
  more.onclick = drawNext;
  drawNext();
  return more;
}

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
export const number = (/** @type {number} */ value) => NUMBERS.format(value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
