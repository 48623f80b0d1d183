import { expect, test } from "vitest";
import { BIN, Folder, graphOf } from "./support.ts";

const HEAVY =
  /\/(openai|@anthropic-ai|@modelcontextprotocol|@photostructure|tsx|packages\/(providers|mcp)|plugins)\/|^node:sqlite$/;

const files = {
  "register.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
  "hooks.mjs": `
    import { appendFileSync } from "node:fs";
    export function load(url, context, next) {
      appendFileSync("loaded.txt", url + "\\n");
      return next(url, context);
    }`,
  "ask.graph.yaml": graphOf(
    { ask: { type: "agent", model: "openai/gpt-5", prompt: "Hello", tools: ["files"] } },
    { tools: { files: { mcp: { command: "files-server" } } } },
  ),
  "plain.graph.yaml": graphOf({ one: { type: "transform", value: 1 } }),
};

/** The modules that the command imports, from the repository's root where they are in it. */
async function modulesOf(...args: string[]): Promise<string[]> {
  const folder = new Folder(files);
  const { code, stderr } = await folder.spawn(process.execPath, ["--import", "./register.mjs", BIN, ...args])
    .ended;
  expect(code, stderr).toBe(0);
  const root = new URL("../../../", import.meta.url).href;
  return folder.read("loaded.txt").replaceAll(root, "/").split("\n");
}

test("--help loads neither the engine nor the parser", async () => {
  const modules = await modulesOf("--help");
  expect(modules).toContain("/packages/cli/dist/program.js");
  expect(modules.filter((url) => HEAVY.test(url) || /\/(runtime|spec|yaml)\//.test(url))).toEqual([]);
});

test("validate loads no provider SDK, MCP code or SQLite, even for a graph that uses them", async () => {
  const modules = await modulesOf("validate", "ask.graph.yaml");
  expect(modules).toContain("/packages/spec/dist/index.js");
  expect(modules.filter((url) => HEAVY.test(url))).toEqual([]);
});

test("a version 1 run loads only what recognises a GraphForge file", async () => {
  const loaded = (await modulesOf("run", "plain.graph.yaml")).flatMap(
    (url) => url.split("/graphforge/")[1] ?? [],
  );
  expect(loaded.sort()).toEqual([
    "detect.js",
    "format.js",
    "index.js",
    "lower/steps.js",
    "runtime.js",
    "wording.js",
  ]);
});

test("run loads SQLite for its store, and no provider SDK until a model is called", async () => {
  const modules = await modulesOf("run", "plain.graph.yaml");
  expect(
    modules.filter((url) => /loop-designer\/(check|run|record|convert|samples|plan\/lower)/.test(url)),
  ).toEqual([]);
  const heavy = modules.filter((url) => HEAVY.test(url));
  expect(heavy).toContain("/plugins/sqlite/dist/index.js");
  expect(heavy.filter((url) => /node_modules\/(openai|@anthropic-ai)\//.test(url))).toEqual([]);
});
