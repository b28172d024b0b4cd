// Reads calls on standard input, and reports what VoltAgent's reasoning tools make of them.

import { asSchema } from "ai";
import { json } from "node:stream/consumers";

// Otherwise VoltAgent fetches a list of models from the internet as it loads.
process.env.NODE_ENV = "production";
const { createReasoningTools } = await import("@voltagent/core");

const calls = /** @type {string[]} */ (await json(process.stdin));
const { instructions, tools } = createReasoningTools();
const [think] = tools;
const systemContext = new Map([["agentId", "agent"], ["historyEntryId", "entry"]]);
// An agent hands its tools a logger. Without one, each call would pay for making its own.
const options = { systemContext, logger: console };

/** From text to reply, as an agent does it. @param {string} text @returns {Promise<string>} */
const call = (text) => think.execute(think.parameters.parse(JSON.parse(text)), options);

/** @returns {Promise<number>} microseconds for each call */
async function batch() {
  const started = performance.now();
  for (const text of calls) await call(text);
  return ((performance.now() - started) * 1000) / calls.length;
}

const times = [];
for (let round = 0; round < 100; round++) times.push(await batch());
const replies = await Promise.all(calls.slice(0, 50).map(call));
if (!replies.every((reply) => reply.includes("recorded"))) throw new Error(replies[0]);

const functions = [];
for (const { name, description, parameters } of tools) {
  functions.push({ name, description, parameters: await asSchema(parameters).jsonSchema });
}
console.log(JSON.stringify({ prompt: instructions, functions, replies, call: Math.min(...times) }));
