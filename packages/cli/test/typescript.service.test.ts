import { execFileSync } from "node:child_process";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { BIN, EXAMPLES, eventually, Folder, graphOf } from "./support.ts";

const HEAD = `import { appendFileSync, existsSync } from "node:fs";
import { defineGraph } from "@graph/runtime";
appendFileSync("loaded", "x");
`;
const asking = (word: string): string => `${HEAD}export default defineGraph({
  input: {},
  state: { sum: { type: "number", default: 1, reduce: (a: number, b: number) => a + b } },
  nodes: {
    ask: { type: "human", prompt: "Go?", set: { sum: "{{ 2 }}" }, next: { yes: "say" } },
    say: { type: "code", run: (_, { state }) => "${word} " + state.sum },
  },
});`;
const saying = (word: string): string =>
  `${HEAD}export default defineGraph({ input: {}, nodes: { say: { type: "code", run: () => "${word}" } } });`;

function project(files: Record<string, string | object>, manifest: object = { type: "module" }): Folder {
  const folder = new Folder({ "package.json": manifest, ...files });
  symlinkSync(join(EXAMPLES, "../node_modules"), join(folder.path, "node_modules"));
  return folder;
}

test.each([{ type: "module" }, {}])(
  "a run is resumed and forked by new processes, in a package %j",
  async (manifest) => {
    const folder = project({ "my graphs/ask/ask.graph.ts": asking("first") }, manifest);
    folder.env.GRAPH_PATH = "my graphs";
    expect((await folder.graph("run", "ask", "--id", "r")).code).toBe(3);
    const resumed = await folder.graph("resume", "r", "--answer", "yes");
    expect([resumed.stdout, resumed.stderr.includes("has changed")]).toEqual(["first 3\n", false]);
    folder.write("my graphs/ask/ask.graph.ts", asking("second"));
    expect((await folder.graph("runs", "fork", "r", "--from", "say")).stdout).toBe("second 3\n");
  },
);

test("a run whose file is gone says so, and can be shown and cancelled", async () => {
  const folder = project({ "ask.graph.ts": asking("first") });
  await folder.graph("run", "ask.graph.ts", "--id", "r");
  rmSync(join(folder.path, "ask.graph.ts"));
  const refused = await folder.graph("resume", "r", "--answer", "yes");
  expect([refused.code, refused.stderr]).toEqual([
    2,
    expect.stringMatching(/ask\.graph\.ts". The file is gone/),
  ]);
  expect((await folder.graph("runs", "show", "r", "--json")).json).toMatchObject({ status: "paused" });
  await folder.graph("runs", "cancel", "r");
  expect((await folder.graph("runs", "list", "--json")).json).toMatchObject([{ status: "cancelled" }]);
});

test("a YAML graph includes two of one shape, and each keeps its own code after a pause", async () => {
  const folder = project({
    "a/say.graph.ts": saying("A"),
    "b c/say.graph.ts": saying("B"),
    "main.graph.yaml": graphOf({
      ask: { type: "human", prompt: "Go?", next: { yes: "a" } },
      a: { type: "graph", file: "a/say.graph.ts", next: "b" },
      b: { type: "graph", file: "b c/say.graph.ts", next: "done" },
      done: { type: "output", value: "{{ results.a }}{{ results.b }}" },
    }),
  });
  folder.env.GRAPH_PATH = [".", "a"].join(":");
  expect((await folder.graph("examples")).stdout).toMatch(
    /main \(main.graph.yaml\)[^$]*say \(a.say.graph.ts\)/,
  );
  expect((await folder.graph("compile", "main")).stderr).toContain("no code is run here");
  for (const command of ["compile", "convert", "migrate"])
    expect((await folder.graph(command, "say")).stderr).toContain("is a graph in TypeScript");
  expect(folder.has("loaded")).toBe(false);

  expect((await folder.graph("run", "main", "--id", "r")).code).toBe(3);
  await folder.graph("runs", "show", "r");
  expect(folder.read("loaded")).toBe("xx");
  expect((await folder.graph("resume", "r", "--answer", "yes")).stdout).toBe("AB\n");
  expect((await folder.graph("viz", "main")).stdout).toContain("say");
});

test.each([{ type: "module" }, {}])(
  "each fault of a file is told with its line, in a package %j",
  async (manifest) => {
    const files = {
      "key.graph.ts": `${HEAD}const nodes = {\n  a: { type: "output", next: "nowhere" },\n};\nexport default defineGraph({ nodes });`,
      "child.graph.ts": `${HEAD}const child = defineGraph({\n  nodes: { a: { type: "outptu" } },\n});\nexport default defineGraph({ nodes: { c: { type: "graph", file: child } } });`,
      "syntax.graph.ts": `${HEAD}const = 1;`,
      "throws.graph.ts": `${HEAD}throw new Error("No database.");`,
      "nothing.graph.ts": HEAD,
      "named.graph.ts": `${HEAD}export const mine = defineGraph({ nodes: {} });`,
      "plain.graph.ts": "export default { graph: 1, nodes: {} };",
      "package.graph.ts": 'import "absent-package";',
    };
    const { json, code } = await project(files, manifest).graph("validate", ...Object.keys(files), "--json");
    const found = json.map(({ diagnostics: [{ file, line, message }] }) => `${file}:${line} ${message}`);
    expect([code, found]).toEqual([
      2,
      [
        /^key.graph.ts:5 .*"nowhere"/,
        /^child.graph.ts:5 .*"outptu"/,
        /^syntax.graph.ts:4 The file cannot be compiled/,
        // Node 20 gives no line for CommonJS.
        manifest.type ? /^throws.graph.ts:4 .*No database/ : /No database/,
        /has no default export/,
        /Add: export default mine/,
        /that defineGraph\(\) did not make/,
        /needs "absent-package"/,
      ].map((pattern) => expect.stringMatching(pattern)),
    ]);
  },
);

test("the example passes its tests, which take every node and choice", async () => {
  const folder = project({});
  cpSync(join(EXAMPLES, "warranty-claim"), folder.path, { recursive: true });
  expect(await folder.graph("validate", "--strict", "warranty-claim")).toMatchObject({ code: 0, stderr: "" });
  const { code, json } = await folder.graph("test", "--min-coverage", "100", "--json");
  expect([code, json.cases.map(({ ok }) => ok)]).toEqual([0, [true, true, true, true]]);
});

test("a new process checks an answer with the schema of a child, and cancels without it", async () => {
  const folder = project({
    "ask.graph.ts": `${HEAD}import { z } from "zod";
    const form = z.object({ n: z.number().refine((n) => n % 2 === 0, "Give an even number.") });
    export default defineGraph({ input: {}, nodes: { ask: { type: "human", form, next: { yes: [] } } } });`,
    "main.graph.yaml": graphOf({ child: { type: "graph", file: "ask.graph.ts" } }),
  });
  await folder.graph("run", "main", "--id", "r");
  const odd = await folder.graph("resume", "r", "--answer", '{ "choice": "yes", "n": 1 }');
  expect([odd.code, odd.stderr]).toEqual([2, expect.stringContaining("Give an even number.")]);
  rmSync(join(folder.path, "ask.graph.ts"));
  const unchecked = await folder.graph("resume", "r", "--answer", '{ "choice": "yes", "n": 1 }');
  expect([unchecked.code, unchecked.stderr]).toEqual([2, expect.stringContaining("The file is gone.")]);
  await folder.graph("runs", "cancel", "r");
  expect((await folder.graph("runs", "list", "--json")).json).toMatchObject([{ status: "cancelled" }]);
});

test("graph mcp serves one that prints as it loads", async () => {
  const folder = project({ "say.graph.ts": `${saying("hello")}\nconsole.log("{ noise");` });
  const args = [BIN, "mcp", "say", "--store", "memory", "-q"];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: folder.path, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  expect((await client.callTool({ name: "say", arguments: {} })).content[0].text).toBe("hello");
});

test("a server takes over the run of one that was killed", async () => {
  const folder = project({
    "slow.graph.ts": `${HEAD}async function run() {
      appendFileSync("began", "x");
      while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 10));
      appendFileSync("ended", "x");
    }
    export default defineGraph({ input: {}, nodes: { wait: { type: "code", run } } });`,
  });
  const first = folder.start("run", "slow");
  await eventually(() => expect(folder.has("began")).toBe(true));
  first.child.kill("SIGKILL");
  await first.ended;
  folder.write("go", "");
  folder.start("serve", "--port", "0", "--no-token");
  await eventually(() => expect(folder.has("ended")).toBe(true));
});

test("a run that a program began from the imported graph is resumed with --graph, as its refusal says", async () => {
  const folder = project({
    "ask.graph.ts": asking("first"),
    "plain.graph.yaml": graphOf({ done: { type: "output" } }),
    "main.ts": `import { sqlite } from "@graph/plugin-sqlite";
      import { createRuntime } from "@graph/runtime";
      import graph from "./ask.graph.ts";
      const runtime = createRuntime({ store: sqlite("runs.db") });
      await runtime.run(graph, {}, { id: "r" });
      await runtime.close();`,
  });
  execFileSync(process.execPath, ["--import", "tsx", "main.ts"], { cwd: folder.path });
  const resume = (...more: string[]) =>
    folder.graph("resume", "r", "--store", "runs.db", "--answer", "yes", ...more);
  expect((await resume()).stderr).toContain("graph resume ID --graph");
  expect((await resume("--graph", "plain")).stderr).toContain("graph runs fork r");
  expect((await resume("--graph", "ask")).stdout).toBe("first 3\n");
});

test("a graph test waits where an inline tool of the AI SDK needs approval", async () => {
  const folder = project({
    "pay.graph.ts": `${HEAD}import { z } from "zod";
      const pay = { inputSchema: z.object({ n: z.number() }), needsApproval: ({ n }) => n > 5, execute() {} };
      export default defineGraph({
        input: { n: "number" },
        tools: { pay },
        nodes: { pay: { type: "tool", tool: "pay", with: { n: "{{ input.n }}" } } },
      });`,
    "pay.test.yaml": `cases:
      - { name: large, input: { n: 6 }, expect: { waiting: [pay] } }
      - { name: small, input: { n: 5 }, expect: { status: ok } }`,
  });
  expect(await folder.graph("test")).toMatchObject({ code: 0, stdout: expect.stringContaining("2 passed") });
});
