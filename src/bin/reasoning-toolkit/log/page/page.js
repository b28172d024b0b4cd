// Draws the log. Its text only ever becomes text nodes, never markup.

/**
 * @typedef {{ title?: string, thought?: string, action?: string, result?: string,
 *   analysis?: string, next_action?: string, confidence?: number }} Step
 * @typedef {{ run_id: string, kind: string, time?: string, agent_name?: string, tool_name?: string,
 *   step?: Step, arguments?: string, result?: string, is_error?: boolean, duration_ms?: number,
 *   reason?: string, message?: string, signal?: string, text?: string, cause?: string,
 *   notes?: { kind: string, message?: string }[] }} LogEvent
 * @typedef {{ id: string, events: LogEvent[] }} Run
 * @typedef {Node | string | false | undefined} Child
 */

const LISTED_AT_ONCE = 300;
const BAR_REM = 3.6;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const runs = readRuns();
/** @type {Run | undefined} */
let shown;
/** @type {RegExp | undefined} */
let query;

/** @returns {Run[]} */
function readRuns() {
  /** @type {Map<string, Run>} */
  const found = new Map();
  for (const line of (byId("events").textContent ?? "").split("\n").filter((line) => line.trim())) {
    /** @type {LogEvent} */
    const event = JSON.parse(line);
    const run = found.get(event.run_id) ?? { id: event.run_id, events: [] };
    run.events.push(event);
    found.set(run.id, run);
  }
  return [...found.values()];
}

/** @param {string} tag @param {string} className @param {...Child} children */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

/** An element with the search's matches marked, or nothing for no text.
 * @param {string} tag @param {string} className @param {string | undefined} text */
function marked(tag, className, text) {
  if (!text) return undefined;
  const made = element(tag, className);
  const pieces = query ? text.split(query) : [text];
  pieces.forEach((piece, index) => made.append(index % 2 ? element("mark", "", piece) : piece));
  return made;
}

/** @param {LogEvent} event */
function matches(event) {
  const { step, run_id, tool_name, text, result, message, reason, signal } = event;
  const texts = [run_id, tool_name, text, event.arguments, result, message, reason, signal, event.cause];
  texts.push(step?.title, step?.thought, step?.action, step?.result, step?.analysis);
  return texts.some((text) => text && query?.test(text));
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {LogEvent[]} events */
function tally(events) {
  const count = (/** @type {string} */ kind) => events.filter((event) => event.kind === kind).length;
  const troubles = ["refusal", "signal"].filter(count).map((kind) => counted(count(kind), kind));
  return [counted(count("step"), "step"), counted(count("tool_call"), "tool call"), ...troubles].join(" · ");
}

/** @param {Run[]} listed @param {number} start */
function listRuns(listed, start) {
  for (const run of listed.slice(start, start + LISTED_AT_ONCE)) {
    const opening = run.events.find((event) => event.text ?? event.step?.title);
    const headline = opening?.text ?? opening?.step?.title ?? "(no text)";
    const facts = element("p", "soft", `${tally(run.events)} · run ${run.id}`);
    const button = element("button", "", element("p", "", headline.slice(0, 200)), facts);
    button.ariaCurrent = String(run === shown);
    button.onclick = () => {
      byId("runs").querySelector("[aria-current=true]")?.setAttribute("aria-current", "false");
      button.ariaCurrent = "true";
      showRun(run);
    };
    byId("runs").append(button);
  }
  const left = listed.length - start - LISTED_AT_ONCE;
  if (left > 0) {
    const more = element("button", "soft", `Show more (${counted(left, "run")} left)`);
    more.onclick = () => {
      more.remove();
      listRuns(listed, start + LISTED_AT_ONCE);
    };
    byId("runs").append(more);
  }
}

/** @param {Run | undefined} run */
function showRun(run) {
  shown = run;
  if (!run) {
    byId("timeline").replaceChildren(element("p", "soft", query ? "No run matches." : "The log is empty."));
    return;
  }
  const list = element("ol", "");
  for (const event of run.events) list.append(drawEvent(event));
  const { agent_name, time } = run.events[0];
  const facts = [agent_name, time && new Date(time).toLocaleString(), tally(run.events)];
  const heading = [element("h2", "", `Run ${run.id}`), element("p", "soft", facts.filter(Boolean).join(" · "))];
  byId("timeline").replaceChildren(...heading, drawConfidence(run, list) ?? "", list);
  // Scrolls the timeline alone, so that on a phone the search box stays in view.
  const match = list.querySelector("mark")?.getBoundingClientRect();
  byId("timeline").scrollTop = match ? byId("timeline").scrollTop + match.top - innerHeight / 2 : 0;
}

/** A bar for each step, which leads to it. @param {Run} run @param {HTMLElement} list */
function drawConfidence(run, list) {
  if (run.events.every((event) => event.step?.confidence === undefined)) return undefined;
  const bars = element("div", "bars");
  run.events.forEach(({ step }, index) => {
    if (!step) return;
    const bar = element("span", step.confidence === undefined ? "bar unstated" : "bar");
    bar.style.height = `${(step.confidence ?? 0) * BAR_REM}rem`;
    const button = element("button", "", element("span", "", step.confidence?.toFixed(2) ?? "–"), bar);
    button.title = step.title ?? "";
    button.onclick = () => list.children[index].scrollIntoView({ behavior: "smooth" });
    bars.append(button);
  });
  return element("figure", "", element("figcaption", "soft", "Stated confidence, step by step"), bars);
}

/** @param {LogEvent} event */
function drawEvent(event) {
  const { kind, step, duration_ms, time } = event;
  const isGuard = kind === "reminder" || kind === "signal";
  const label = kind === "user_message" ? "user" : isGuard ? `guard ${kind}` : (event.tool_name ?? kind);
  const tags = [
    step?.next_action,
    step?.confidence !== undefined && `confidence ${step.confidence}`,
    event.is_error && "failed",
    event.reason && `refused: ${event.reason}`,
    event.signal?.replaceAll("_", " "),
    duration_ms !== undefined && `${duration_ms.toFixed(duration_ms < 10 ? 1 : 0)} ms`,
  ];
  const head = element(
    "div",
    "head",
    marked("span", "label", label),
    marked("strong", "", isDerived(step) ? undefined : step?.title),
    ...tags.map((tag) => tag && element("span", "tag", tag)),
    time && element("span", "soft", new Date(time).toLocaleTimeString()),
  );
  const body = element(
    "div",
    "body",
    marked("p", "soft", step?.result && `Result: ${step.result}`),
    marked("p", "text", step?.thought ?? step?.analysis ?? event.text ?? event.message),
    marked("p", "soft", step?.action && `Next: ${step.action}`),
    drawExchange(event),
    marked("p", "soft", event.cause && `Cause: ${event.cause}`),
    ...(event.notes ?? []).map((note) => element("p", "soft", `Note: ${note.message ?? note.kind}`)),
  );
  return element("li", event.is_error ? `${kind} failed` : kind, head, body);
}

/** Whether the title only repeats how the text starts. @param {Step | undefined} step */
function isDerived(step) {
  const text = step?.thought ?? step?.analysis;
  return text?.trimStart().startsWith(step?.title?.replace(/…$/, "") ?? "");
}

/** A call's arguments and result, folded to one line. @param {LogEvent} event */
function drawExchange(event) {
  const texts = [event.arguments, event.result].filter(Boolean);
  if (!texts.length) return undefined;
  const summary = element("summary", "", texts.map((text) => text?.slice(0, 200)).join(" → "));
  const details = element("details", "", summary, ...texts.map((text) => marked("pre", "", text)));
  details.toggleAttribute("open", Boolean(details.querySelector("mark")));
  return details;
}

function refresh() {
  const words = search.value.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  query = words ? new RegExp(`(${words})`, "i") : undefined;
  const listed = query ? runs.filter((run) => run.events.some(matches)) : runs;
  const of = query ? `${listed.length} of ` : "";
  byId("summary").textContent = `${of}${counted(runs.length, "run")} · ${tally(listed.flatMap((run) => run.events))}`;
  showRun(shown && listed.includes(shown) ? shown : listed[0]);
  byId("runs").replaceChildren();
  listRuns(listed, 0);
}

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
search.oninput = refresh;
refresh();
