// Reads a suite on standard input, and prints it with VoltAgent's default prompt and reasoning tools.

import { asSchema } from "ai";
import { json } from "node:stream/consumers";

// Otherwise VoltAgent fetches a list of models from the internet as it loads.
process.env.NODE_ENV = "production";
const { createReasoningTools } = await import("@voltagent/core");

const suite = /** @type {{ system: string, tools: object[] }} */ (await json(process.stdin));
const { instructions, tools } = createReasoningTools();

const mocks = [];
for (const { name, description, parameters } of tools) {
  // Its real replies also repeat the step's title, which a mock cannot.
  mocks.push({ name, description, parameters: await asSchema(parameters).jsonSchema, result: "Recorded." });
}
console.log(JSON.stringify({ ...suite, system: `${suite.system}\n\n${instructions}`, tools: [...mocks, ...suite.tools] }));
