import { createContext, runInContext } from "node:vm";
import { load } from "@graph/runtime";
import { build } from "esbuild";
import { expect, test } from "vitest";

const source = `
graph: 1
input: { words: [string] }
state: { seen: { type: [string], reduce: append } }
nodes:
  shout:
    type: map
    over: "{{ input.words }}"
    each: { type: code, set: { seen: "{{ item }}" } }
    next: route
  route:
    type: gate
    source: "{{ results.shout[0] }}"
    rules: [{ matches: "^a+$", choice: ask }]
    default: stop
    next: { ask: write, stop: [] }
  write: { type: agent, prompt: "Use {{ size(state.seen) + 1 }} words.", delay: 0.001, next: approve }
  approve: { type: human, prompt: "{{ results.write }}", next: { ship: done } }
  done: { type: output, value: "{{ results.write }} {{ results.shout }}" }`;

const page = (graph: unknown): string => `
  import { createRuntime } from "@graph/runtime";
  globalThis.main = async () => {
    const handlers = { shout: async (_, { item, signal }) => !signal.aborted && item.toUpperCase() };
    const runtime = createRuntime({ handlers, mock: { write: ["Hello"] } });
    const { id, status } = await runtime.run(${JSON.stringify(graph)}, { words: ["aa", "b"] });
    const { output, state } = await runtime.resume(id, { answer: "ship" });
    return JSON.stringify({ status, output, state });
  };`;

/** Bundles as for a browser, where importing a module of Node's is an error, and runs with web globals alone. */
async function inBrowser(contents: string): Promise<unknown> {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    minify: true,
    platform: "browser",
    conditions: ["@graph/source"],
    write: false,
  });
  const web = { AbortController, AbortSignal, TextDecoder, TextEncoder, URL, crypto, structuredClone };
  const window = createContext(
    { ...web, setTimeout, clearTimeout },
    // As under a content security policy.
    { codeGeneration: { strings: false, wasm: false } },
  );
  runInContext(outputFiles[0]?.text ?? "", window);
  return JSON.parse(await runInContext("main()", window));
}

const expected = { status: "paused", output: 'Hello ["AA","B"]', state: { seen: ["aa", "b"] } };

test("a browser bundle runs, pauses and resumes a ready plan", async () => {
  const { plan } = await load(source);
  expect(await inBrowser(page({ plan }))).toEqual(expected);
});

test("a browser bundle checks and runs YAML", async () => {
  expect(await inBrowser(page(source))).toEqual(expected);
});

test("a ready plan loads the pattern engine for `matches` in an expression", async () => {
  const nodes = { test: { type: "transform", value: "{{ input.task.matches('^a+$') }}" } };
  const { plan } = await load({ graph: 1, nodes });
  const contents = `
    import { run } from "@graph/runtime";
    globalThis.main = async () => JSON.stringify((await run(${JSON.stringify({ plan })}, "aaa")).output);`;
  expect(await inBrowser(contents)).toBe(true);
});
