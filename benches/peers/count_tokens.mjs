// Reads a JSON list of texts on standard input, and prints their lengths in o200k_base tokens.

import { getEncoding } from "js-tiktoken";
import { json } from "node:stream/consumers";

const texts = /** @type {string[]} */ (await json(process.stdin));
const encoding = getEncoding("o200k_base");
console.log(JSON.stringify(texts.map((text) => encoding.encode(text).length)));
