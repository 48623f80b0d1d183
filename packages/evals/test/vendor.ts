import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { formats } from "@graph/formats";
import { afterAll } from "vitest";
import { evaluate, readEvaluation } from "../src/internal.ts";

/** $1 for each thousand tokens of output, and nothing for input, so that a bill is easy to read. */
const MODELS = `models:
  big: { model: shop/big, price: { input: 0, output: 1000 } }
  small: { model: shop/small, price: { input: 0, output: 100 } }
  free: { model: shop/unknown }`;

const RATES = { big: 0.001, small: 0.0001, unknown: 0 };

/** A vendor that keeps its own bill. `answer` gives text, an object for JSON, or `{ $calls, $tokens, $value }`. */
export function vendor(answer: (asked) => unknown = ({ prompt }) => prompt, address = undefined) {
  const shop = {
    requests: [],
    bill: 0,
    provider: {
      apiVersion: 1,
      name: "shop",
      address: () => address,
      async *stream(request, { signal }) {
        shop.requests.push(request);
        const prompt = request.messages.findLast(({ role }) => role === "user").content;
        const given = await answer({ ...request, prompt, signal, count: shop.requests.length });
        const { $calls = [], $tokens = 10, $tier, $value = $calls.length > 0 ? "" : given } = Object(given);
        const outputTokens = Math.min($tokens, request.maxTokens);
        shop.bill += outputTokens * RATES[request.model];
        yield { type: "text", text: typeof $value === "string" ? $value : JSON.stringify($value) };
        for (const call of $calls) yield { type: "tool_call", id: crypto.randomUUID(), ...call };
        const reason = outputTokens < $tokens ? "length" : $calls.length > 0 ? "tool_calls" : "stop";
        yield { type: "finish", reason, usage: { inputTokens: 5, outputTokens, serviceTier: $tier } };
      },
    },
  };
  return shop;
}

export const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

const root = mkdtempSync(join(tmpdir(), "eval-running-"));
afterAll(() => rmSync(root, { recursive: true }));

export const ECHO = 'nodes: { echo: { type: agent, prompt: "{{ input.text }}" } }';
export const SAME = "scores: { same: { if: output == row.text } }";
export const graphOf = (body) =>
  `graph: 1\n${MODELS}\ndefaults: { model: big }\ninput: { text: string }\n${body}\n`;
export const rowsOf = (count) => Array.from({ length: count }, (_, at) => `row ${at}`);

export function project({ graph = ECHO, keys = SAME, rows = rowsOf(3), files = {} } = {}) {
  const dir = mkdtempSync(join(root, "p"));
  const [file, folder] = [join(dir, "it.eval.yaml"), join(dir, ".graph", "evaluations")];
  const edit = (changes) => {
    const written = {
      ...(changes.graph && { "it.graph.yaml": graphOf(changes.graph) }),
      ...(changes.keys && { "it.eval.yaml": `eval: 1\ndata: rows.csv\n${changes.keys}\n` }),
      ...(changes.rows && { "rows.csv": ["text", ...changes.rows].join("\n") }),
      ...changes.files,
    };
    for (const [name, text] of Object.entries(written)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), text as string);
    }
  };
  edit({ graph, keys, rows, files });
  const run = async (shop, more = {}) => {
    const results = [];
    const options = {
      providers: [shop.provider],
      formats,
      folder,
      onResult: (each) => results.push(each),
      ...more,
    };
    const ended = await evaluate(await readEvaluation(file, options), options);
    return { ...ended, results: results.sort((a, b) => a.row - b.row || a.repeat - b.repeat) };
  };
  return { dir, file, folder, edit, run };
}
