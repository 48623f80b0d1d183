import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { compile } from "@graph/codegen";
import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { restoreProject } from "../../formats/test/release.ts";
import { FILLED, project, ROOT } from "./project.ts";

const app = project(FILLED, { isInstalled: true });
cpSync(join(ROOT, "examples"), app.at("examples"), {
  recursive: true,
  filter: (path) => !/node_modules|dist$/.test(path),
});
cpSync(join(ROOT, "packages/runtime/test/cases"), app.at("cases"), { recursive: true });
const json = (path: string) => (existsSync(app.at(path)) ? JSON.parse(app.text(path)) : undefined);
const setting = (name: string) => JSON.parse(readFileSync(join(ROOT, name), "utf8"));
const compiled = async (folder: string) => (await import(app.at(`${folder}/graph.ts`))).graph;

const SAMPLES = [
  ...readdirSync(app.at("examples")).flatMap((name) => {
    const stem = `examples/${name}/${name}`;
    if (!existsSync(app.at(`${stem}.graph.yaml`))) return [];
    const { cases, defaults } = parse(app.text(`${stem}.test.yaml`));
    const { input } = { ...defaults, ...cases[0] };
    return { name, file: `${stem}.graph.yaml`, input, mock: json(`${stem}.mock.json`) };
  }),
  ...readdirSync(app.at("cases"))
    .filter((name) => json(`cases/${name}/case.json`).expect.valid)
    .map((name) => {
      const { input } = json(`cases/${name}/case.json`);
      return { name, file: `cases/${name}/graph.yaml`, input, mock: json(`cases/${name}/mock.json`) ?? {} };
    }),
];

const TYPE_TESTS = `
import { assertOk, createRuntime } from "@graph/runtime";
import forge, { type AgainResult, type DigArgs, type PlanResult } from "./generated/forge/graph.js";
import gaps from "./generated/gaps/graph.js";
import media from "./generated/media/graph.js";
import payment from "./generated/payment/graph.js";
import graph, { type LookupToolContext, type ScoreArgs, type ScoreContext, type ScoreResult } from "./generated/review/graph.js";

const runtime = createRuntime();
const result = assertOk(await runtime.run(graph, { draft: "a", tone: "dry" }));
export const read: [string, string[], number | undefined] = [result.output.text, result.state.notes, result.results.count?.words];
export const resumed: string = assertOk(await runtime.resume(result.id, { answer: "keep", set: { owner: "a" } })).output.text;
export const later: number = (await runtime.resume("id", { graph, answers: { a: { choice: "redo", note: "" } } })).state.best;
export const found: string[] = assertOk(await runtime.run(forge, { messages: "a" })).output.found;
await runtime.resume("id", { answer: "anything", set: { any: 1 } });
await runtime.resume("id", { graph: payment, answers: { a: "refuse", b: { choice: "refuse" }, c: { choice: "pay", amount: 1 } } });

await runtime.resume("id", { graph: payment, answer: "pay" }); // wrong
await runtime.resume("id", { graph: payment, answer: { choice: "pay" } }); // wrong
await runtime.run(graph, { draft: 1 }); // wrong
const { scan } = assertOk(await runtime.run(media, { photos: [new Blob([]), "data:,a"] })).output;
await runtime.media.get(scan);
await runtime.resume("id", { graph: media, answer: { scan } });
await runtime.run(media, { photos: ["cat.png"] }); // wrong
await scan.arrayBuffer(); // wrong
assertOk(await runtime.run(gaps, "a")).output.map((item) => item?.length);
assertOk(await runtime.run(gaps, "a")).output.map((item) => item.length); // wrong
await runtime.run(graph, { draft: "a", tone: "cold" }); // wrong
await runtime.run(graph, { draft: "a", toen: "dry" }); // wrong
await runtime.run(graph, {}); // wrong
await runtime.run(forge, { rounds: "1" }); // wrong
runtime.stream(graph, { draft: 1 }); // wrong
result.output.txet; // wrong
(await runtime.run(graph, "a")).output.text; // wrong
await runtime.run(graph); // wrong
result.results.cuont; // wrong
result.state.ntoes; // wrong
await runtime.resume(result.id, { answer: "kep" }); // wrong
await runtime.resume(result.id, { set: { owner: 1 } }); // wrong
await runtime.resume("id", { graph, answers: { a: { choice: "kep" } } }); // wrong

export function lookup(context: LookupToolContext): void {
  context.update({ notes: context.state.notes });
  context.update({ notes: 1 }); // wrong
  context.update({ best: 1 }); // wrong
}

export function handler(args: ScoreArgs, context: ScoreContext): ScoreResult {
  args.words.toFixed();
  args.wrods; // wrong
  args.said.length; // wrong
  args.tone.length; // wrong
  context.results.cuont; // wrong
  context.results.count.wrods; // wrong
  context.results.editor.choice; // wrong
  context.state.owner.length; // wrong
  context.update({ owner: "a" }); // wrong
  if (args.said) return { points: 1, choice: "pass", extra: 1 }; // wrong
  return { points: 1, choice: "pas" }; // wrong
}
export const route: AgainResult = "mroe"; // wrong
export const update: PlanResult = { topcis: [] }; // wrong
export const jump: PlanResult = { goto: "nowhere" }; // wrong
export const worker = (state: DigArgs) => state.topics; // wrong
`;

beforeAll(async () => {
  await app.compile(["review.graph.yaml", "forge.yaml", "awkward.graph.yaml", "payment.graph.yaml"]);
  const each = "{ type: agent, model: a/b, prompt: Go, on_failure: skip }";
  app.put({ "gaps.graph.yaml": `graph: 1\nnodes:\n  all: { type: map, over: [1, 2], each: ${each} }\n` });
  app.put({
    "media.graph.yaml": `graph: 1
input: { photos: [media] }
nodes:
  ask: { type: human, prompt: Scan?, form: { scan: media }, next: done }
  done: { type: output, value: { photos: "{{ input.photos }}", scan: "{{ results.ask.scan }}" } }
`,
  });
  await app.compile(["gaps.graph.yaml", "media.graph.yaml"]);
  for (const { name, file } of SAMPLES) await app.compile([file], { out: `samples/${name}` });
  for (const out of ["tabs", "spaces"]) {
    app.put({
      [`${out}/biome.json`]:
        out === "tabs"
          ? "{}\n"
          : JSON.stringify({ ...setting("biome.json"), vcs: undefined, $schema: undefined }),
    });
    await app.compile(
      [
        "review.graph.yaml",
        "forge.yaml",
        "awkward.graph.yaml",
        "examples/tool-agent/tool-agent.graph.yaml",
        "examples/approval/approval.graph.yaml",
      ],
      { out },
    );
  }
});

test("strict tsc refuses wrong inputs, misspelt results, unknown choices and stale stubs, and nothing else", async () => {
  const stale = app.text("review.graph.yaml").replace("{ points: number }", "{ stars: number }");
  const path = "stale/review/nodes/score.ts";
  app.put({
    "stale.graph.yaml": stale,
    [path]: FILLED["generated/review/nodes/score.ts"],
    "types.ts": TYPE_TESTS,
  });
  await app.compile(["stale.graph.yaml"], { out: "stale" });
  restoreProject(app.at("of-0.1.0"));
  const {
    compilerOptions: { composite: _, rootDir: _root, outDir: _out, tsBuildInfoFile: _info, ...strict },
  } = setting("tsconfig.base.json");
  // The last is on in what `tsc --init` writes.
  const stricter = { noUnusedLocals: true, noUnusedParameters: true, exactOptionalPropertyTypes: true };
  const compilerOptions = { ...strict, ...stricter, noEmit: true };
  app.put({
    "tsconfig.json": JSON.stringify({
      compilerOptions,
      include: ["types.ts", "generated", "samples", "tabs", "stale", "of-0.1.0/compiled"],
    }),
  });

  const { output } = app.tool("tsc", ["--pretty", "false"]);
  const wrong = TYPE_TESTS.split("\n").flatMap((line, index) =>
    line.endsWith("// wrong") ? `types.ts(${index + 1}` : [],
  );
  expect([...new Set(output.match(/^\S[^,\n]*/gm))].sort(), output).toEqual([`${path}(4`, ...wrong].sort());
});

test.each(["tabs", "spaces"])("Biome has nothing to say in a project that indents with %s", (out) => {
  const { status, output } = app.tool(
    "biome",
    [
      "check",
      "--error-on-warnings",
      "--colors=off",
      "--diagnostic-level=info",
      ...readdirSync(app.at(out)).filter((name) => name !== "biome.json"),
    ],
    out,
  );
  expect(output).toMatch(/^Checked \d{2,} files in \S+ No fixes applied.\s*$/);
  expect(status).toBe(0);
});

describe("a compiled graph gives the result and events of the interpreted one", () => {
  test.each(SAMPLES)("$name", async ({ name, file, input, mock }) => {
    const folder = readdirSync(app.at(`samples/${name}`)).find((entry) => !entry.startsWith("."));
    const [loaded, graph] = [await load(app.at(file)), await compiled(`samples/${name}/${folder}`)];
    expect(JSON.stringify(graph.plan)).toBe(JSON.stringify(loaded.plan));
    const watch = async (source: object) => {
      const runtime = createRuntime({ mock });
      const vars = name === "crash-safe" ? { ledger: app.at("ledger.jsonl") } : undefined;
      const result = await runtime.run(source, input, { id: "same", vars });
      const events = (await runtime.events(result.id)).map(({ at: _, ...event }) => event);
      return { result, events: events.map((event) => ({ ...event, dir: undefined, file: undefined })) };
    };
    expect(await watch(graph)).toEqual(await watch(loaded));
  });
});

test("any text stays text, and any name gets code of its own", async () => {
  const graph = await compiled("generated/con-x-é");
  expect(JSON.stringify(graph.plan)).toBe(JSON.stringify((await load(app.at("awkward.graph.yaml"))).plan));
  expect(Object.keys(graph.code.handlers)).toEqual(
    expect.arrayContaining(["__proto__", "then", "nodes/plan", "(finally)"]),
  );
  expect(new Set(Object.values(graph.code.handlers)).size).toBe(11);
});

test("an unfilled stub says which file to fill in, and a registered handler stands in for it", async () => {
  const graph = await compiled("tabs/review");
  const tools = [{ name: "lookup", description: "", input: { type: "object" }, run: () => 1 }];
  expect((await run(graph, "a")).error?.message).toContain("fill in review/tools/lookup.ts");
  expect((await run(graph, "a", { tools })).error).toMatchObject({
    node: "score",
    message: "Not implemented: fill in review/nodes/score.ts.",
  });
  const handlers = { score: () => ({ points: 1, choice: "ask" }) };
  expect((await run(graph, "a", { tools, handlers })).status).toBe("paused");
});

test("another runtime resumes with the graph's code, and refuses another graph's", async () => {
  const [graph, store] = [await compiled("generated/review"), memoryStore()];
  const { id } = await createRuntime({ store }).run(graph, "two words");
  expect((await createRuntime({ store, graphs: [graph] }).get(id)).state.best).toBe(2);
  const runtime = createRuntime({ store });
  const answer = { choice: "redo", note: "again" };
  await expect(runtime.resume(id, { graph: await compiled("generated/forge"), answer })).rejects.toThrow(
    'of the graph "review"',
  );
  expect(await runtime.resume(id, { graph, answer })).toMatchObject({
    output: { text: "TWO WORDS" },
    state: { notes: ["first", "again"] },
  });
});

test("a bundle for a browser has no parser and nothing of Node, and runs both kinds of graph", async () => {
  const contents = `import { createRuntime } from "@graph/runtime/bare";
    import forge from "./generated/forge/graph.js";
    import review from "./generated/review/graph.js";
    const runtime = createRuntime();
    report(Promise.all([
      runtime.run(review, "two words").then(({ id }) => runtime.resume(id, { answer: "keep" })),
      runtime.run(forge, "a b"),
    ]).then((results) => JSON.stringify(results.map(({ output, error }) => error ?? output.text ?? output.found))));`;
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: app.root },
    bundle: true,
    platform: "browser",
    write: false,
    metafile: true,
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  expect(inputs.filter((path) => /\/(yaml|valibot|jsonc-parser)\//.test(path))).toEqual([]);
  const web = {
    crypto,
    TextEncoder,
    TextDecoder,
    AbortController,
    AbortSignal,
    URL,
    setTimeout,
    clearTimeout,
    queueMicrotask,
    performance,
    structuredClone,
  };
  const outputs = await new Promise<string>((report) =>
    runInNewContext(outputFiles[0].text, { ...web, report }),
  );
  expect(JSON.parse(outputs)).toEqual(["TWO WORDS", ["A", "B", "A", "B"]]);
});

test("the entry script streams progress, asks again after a wrong answer, and prints the output", () => {
  const args = ["--import", "tsx", "generated/review/main.ts", "two words"];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: app.root,
    input: "kep\nkeep\n",
    encoding: "utf8",
  });
  expect(stderr).toMatch(/start count\n.*keep \/ redo\n.*does not fit.*done tidy\/score/s);
  expect([status, JSON.parse(stdout)]).toEqual([0, { text: "TWO WORDS" }]);
});

test("the entry script takes paths for media, and writes the files of its output", () => {
  app.put({ "a.txt": "first", "b.txt": "second" });
  const args = ["--import", "tsx", "generated/media/main.ts", "a.txt", "--out", "made"];
  const { status } = spawnSync(process.execPath, args, { cwd: app.root, input: "none.txt\nb.txt\n" });
  const texts = readdirSync(app.at("made")).map((name) => app.text(`made/${name}`));
  expect([status, texts.sort()]).toEqual([0, ["first", "second"]]);
});

test("the flowchart has the diagram and each node's code", () => {
  expect(app.text("generated/review/flowchart.md")).toMatch(
    /```mermaid\n.*\| tidy\/score \| code \| {2}\| tidy\/nodes\/score.ts \|/s,
  );
});

test.each([
  ["@graph/toolkit", "@graph/toolkit/formats/graphforge"],
  ["@acme/runtime", "@acme/formats/graphforge"],
])("the runtime may be imported as %s", async (runtime, sibling) => {
  const other = project({ "forge.yaml": app.text("forge.yaml") });
  await other.compile(["forge.yaml"], { runtime, importExtension: "ts" });
  const sources = Object.values(other.contents())
    .join()
    .match(/(?<= from ").*(?=";)/g);
  expect(new Set(sources?.filter((name) => !/^node:|^\..*\.ts$/.test(name)))).toEqual(
    new Set([runtime, sibling]),
  );
});

test("the example app's committed files are up to date", async () => {
  const folder = "examples/build-pipeline";
  const options = { out: `${folder}/generated`, dryRun: true };
  expect((await app.compile([`${folder}/build-pipeline.graph.yaml`], options)).changes).toEqual([]);
});

test("nodes that want one type name keep theirs in any order", async () => {
  const argsOf = async (first: string, second: string) => {
    const node = (id: string) => ({ type: "code", with: { [id]: 1 } });
    const nodes = { [first]: { ...node(first), next: second }, [second]: node(second) };
    const { files } = await compile(JSON.stringify({ graph: 1, nodes }), { file: "g.graph.yaml" });
    return files
      .find(({ path }) => path === "g/types.ts")
      .content.match(/type \w+Args\d* = .*/g)
      .sort();
  };
  const names = await argsOf("a-b", "a_b");
  expect(names).toEqual(['type ABArgs = { "a-b": number };', "type ABArgs2 = { a_b: number };"]);
  expect(await argsOf("a_b", "a-b")).toEqual(names);
});
