// The words for runs and events. They are drawn and searched from here, so search finds what is on the screen.

import { counted } from "./dom.js";
import { isDeclined, resultOf } from "./log.js";

/** @import { LogEvent, Run, Step } from "./log.js" */
/** @typedef {{ label: string, title?: string, tags: string[], text?: string,
 *   payloads: [label: string, text: string][], remarks: string[], notes: string[] }} Entry */

const WHY_STUCK = new Map([
  ["too_many_in_a_row", "The model kept reasoning without acting or answering."],
  ["repeated_thought", "The model kept repeating a thought, with no progress in between."],
  ["budget_spent", "The model had spent the run's budget of steps."],
  ["failing_call", "The model kept making the same call, and it kept failing."],
  ["refused_calls", "The model kept making calls that were refused."],
  ["repeated_call", "The model kept making a call whose result did not change."],
]);
const WHAT_THE_GUARD_DID = new Map([
  ["reminder", "A guard added a reminder to its reply."],
  ["signal", "A guard told the host to force an answer or to stop."],
]);
const FAULTS_OF_A_REPLY = new Map([
  ["announced", "The model answered in place of acting."],
  ["misfit", "The reply did not fit the form that was asked for."],
  ["narrated", "The model described calls, and made none."],
  ["truncated", "The reply was cut off."],
  ["call_as_text", "The model wrote a call as text."],
]);
const FAILURES = new Map([["skipped_lookup", "skipped look-up"]]);
export const NO_KIND = "kind not recorded";
const LABELS = new Map([
  ["user_message", "user"],
  ["reminder", "guard reminder"],
  ["signal", "guard signal"],
  ["guided", "changed to guided steps"],
  ["unknown", "an event of a later release"],
]);
export const TROUBLES = [["wrong_action", "wrong action"], ["failed_tool", "failed call"], ["refusal", "refusal"], ["signal", "signal"]];

/** @param {(string | false | undefined)[]} texts */
const present = (texts) => /** @type {string[]} */ (texts.filter(Boolean));
const spaced = (/** @type {string | undefined} */ name) => name?.replaceAll("_", " ");

/** @param {LogEvent} event @param {Run} run @returns {Entry} */
export function describe(event, run) {
  const { kind, step, signal, duration_ms } = event;
  const explanation = present([WHY_STUCK.get(signal ?? ""), WHAT_THE_GUARD_DID.get(kind)]).join(" ");
  const fault = FAULTS_OF_A_REPLY.get(event.reason ?? "");
  return {
    label: LABELS.get(kind) ?? event.tool_name ?? (step ? "thought" : fault ? "reply" : kind),
    title: isDerived(step) ? undefined : (step?.title ?? fault),
    tags: present([
      run.agents.size > 1 && event.agent_name,
      step?.next_action,
      step?.confidence !== undefined && `confidence ${step.confidence}`,
      event.is_error && "failed",
      step?.asked && "the host asked for it",
      kind === "waiting" && "waited for the host",
      isDeclined(event) ? "declined by the host" : event.reason && `refused: ${spaced(event.reason)}`,
      spaced(signal),
      duration_ms !== undefined && duration_ms >= 1 && `${duration_ms.toFixed(0)} ms`,
    ]),
    text: step?.thought ?? step?.analysis ?? event.text ?? event.message ?? explanation,
    payloads: [...payloads(fault ? "It wrote" : "Arguments", event.arguments), ...payloads(event.is_error ? "Error" : "Result", event.result)],
    remarks: present([
      step?.result && `Result: ${step.result}`,
      ...Object.entries(step?.fields ?? {}).map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`),
      step?.action && `Next: ${step.action}`,
    ]),
    notes: present([
      event.cause && `Cause: ${event.cause}`,
      // A thought lacks only its title, which many agents never ask for.
      ...(event.notes ?? []).filter((note) => !(note.kind === "missing_field" && step?.thought)).map((note) => `Note: ${note.message ?? note.kind}`),
    ]),
  };
}

/** Whether the title only repeats how the text starts. @param {Step | undefined} step */
function isDerived(step) {
  const text = step?.thought ?? step?.analysis;
  return text?.trimStart().startsWith(step?.title?.replace(/…$/, "") ?? "");
}

/** Text that is not one JSON value can still hide a name behind escapes.
 * @param {string} label @param {string | undefined} raw @returns {Entry["payloads"]} */
function payloads(label, raw) {
  if (!raw) return [];
  const text = indented(raw);
  const plain = text.replace(/\\u([\da-f]{4})/gi, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
  return plain === text ? [[label, text]] : [[label, text], ["Unescaped", plain]];
}

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[{]\s*[\]}]|[[\]{},:]|\s+/g;
const DEEPEST_INDENT = 16;

/** Goes token by token, because parsing would round long numbers and drop repeated keys. @param {string} text */
function indented(text) {
  if (!/^\s*["[{]/.test(text)) return text;
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  try {
    JSON.parse(text);
    return text.replace(JSON_TOKEN, (token) => {
      if (token.startsWith('"')) return token.includes("\\") ? `"${JSON.parse(token)}"` : token;
      depth += Number(token === "{" || token === "[") - Number(token === "}" || token === "]");
      if (token === "{" || token === "[" || token === ",") return token + newLine();
      if (token === "}" || token === "]") return newLine() + token;
      return token === ":" ? ": " : token.trim();
    });
  } catch {
    return text;
  }
}

export const failureInWords = (/** @type {string} */ kind) => FAILURES.get(kind) ?? kind.replaceAll("_", " ");

/** The kind of failure, if the run failed. @param {Run} run */
export function failureOf(run) {
  return resultOf(run) === "failed" ? failureInWords(run.outcome?.failure ?? NO_KIND) : undefined;
}

/** @param {Run} run */
export function reasonOf({ outcome }) {
  return present([outcome?.failure && failureInWords(outcome.failure), outcome?.reason]).join(": ");
}

/** @param {Run} run */
export function outcomeInWords(run) {
  if (!run.outcome) return undefined;
  const { score, failure, reason } = run.outcome;
  const result = score && score < 1 ? `failed, with a score of ${score}` : resultOf(run);
  const kind = failure ? ` (${failureInWords(failure)})` : "";
  return present([result[0].toUpperCase() + result.slice(1) + kind, reason]).join(": ");
}

/** @param {Run} run */
export function whyStopped({ events }) {
  const why = WHY_STUCK.get(events.find(({ kind }) => kind === "signal")?.signal ?? "");
  return why && `A guard stepped in. ${why}`;
}

/** Who ran it, and on what. @param {Run} run */
export function factsOf({ outcome, agents }) {
  const trial = outcome?.trial !== undefined && `trial ${outcome.trial}`;
  return present([...agents, outcome && `setup ${outcome.setup}`, outcome && `task ${outcome.task}`, trial]).join(" · ");
}

/** Counts of the given kinds, but for those that there are none of. @param {Run[]} runs @param {string[][]} kinds */
export function tally(runs, kinds) {
  const inWords = (/** @type {string[]} */ [kind, noun]) => {
    const count = runs.reduce((sum, run) => sum + (run.counts[kind] ?? 0), 0);
    return count > 0 && counted(count, noun);
  };
  return present(kinds.map(inWords)).join(" · ");
}

export const ACTIVITY = [["step", "step"], ["tool_call", "tool call"], ["declined", "declined call"]];

/** Every text that the run's timeline shows. @param {Run} run @param {boolean} onlyThoughts */
export function textsOf(run, onlyThoughts) {
  const texts = run.events.filter((event) => event.step || !onlyThoughts).flatMap((event) => {
    const { label, title, tags, text, payloads, remarks, notes } = describe(event, run);
    const thought = [text, title, ...remarks];
    return onlyThoughts ? thought : [[label, ...tags].join(" · "), ...thought, ...notes, ...payloads.map(([, text]) => text)];
  });
  return present(onlyThoughts ? texts : [outcomeInWords(run), whyStopped(run), ...texts, `Run ${run.id}`, factsOf(run), tally([run], TROUBLES)]);
}
