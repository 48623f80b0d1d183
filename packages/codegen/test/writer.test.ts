import { existsSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { compile, write } from "@graph/codegen";
import { MANIFEST_FILE, parseManifest } from "@graph/codegen/internal";
import { expect, test } from "vitest";
import { project } from "./project.ts";

const graph = (nodes = "a: { type: code }", more = ""): string => `graph: 1\n${more}\nnodes: { ${nodes} }\n`;
const forge = (dir: string, module: string): string =>
  `graph: { name: f, source_dir: "${dir}", state_fields: { n: int } }\nnodes: { a: { module: "${module}" } }\nedges: [{ start: START, end: a }, { start: a, end: END }]\n`;
const ONE = ["one.graph.yaml"];
const MANIFEST = `generated/${MANIFEST_FILE}`;

async function compiled(files: Record<string, string> = {}) {
  const app = project({ "one.graph.yaml": graph(), ...files });
  await app.compile(ONE);
  return app;
}

test("the output is the same in any folder, and from a file with CRLF and a BOM", async () => {
  const text = graph(
    "a: { type: code, next: b }, b: { type: command, command: [ls], next: c }, c: { type: agent, prompt_file: p.md }",
  );
  const saved = (each: string): string => `\uFEFF${each.replaceAll("\n", "\r\n")}`;
  const plain = await compiled({ "one.graph.yaml": text, "p.md": "a\nb\n" });
  const windows = await compiled({ "one.graph.yaml": saved(text), "p.md": saved("a\nb\n") });
  const sources = { "one.graph.yaml": "", "p.md": "" };
  expect({ ...windows.contents(), ...sources }).toEqual({ ...plain.contents(), ...sources });
});

test("unchanged files are not touched, even after a checkout with CRLF", async () => {
  const app = await compiled();
  const paths = Object.entries(app.contents()).flatMap(([path, text]) => (text === null ? [] : path));
  for (const path of paths) {
    app.put({ [path]: app.text(path).replaceAll("\n", "\r\n") });
    utimesSync(app.at(path), 1, 1);
  }
  expect((await app.compile(ONE)).changes).toEqual([]);
  expect(paths.filter((path) => statSync(app.at(path)).mtimeMs !== 1000)).toEqual([]);
});

test("an edited generated file is restored, and a stub is left as it is", async () => {
  const app = await compiled();
  const before = app.contents();
  app.put({ "generated/one/graph.ts": "edited", "generated/one/nodes/a.ts": "mine" });
  const changes = [{ action: "update", path: "one/graph.ts", kind: "generated" }];
  expect(await app.compile(ONE, { dryRun: true })).toEqual({ changes, unused: [] });
  expect(app.text("generated/one/graph.ts")).toBe("edited");
  await app.compile(ONE);
  expect(app.contents()).toEqual({ ...before, "generated/one/nodes/a.ts": "mine" });
});

test("what is no longer needed is removed, but no stub, edited file or other graph's file", async () => {
  const app = await compiled({ "two.graph.yaml": graph(), "generated/one/notes.md": "mine" });
  await app.compile(["two.graph.yaml"]);
  app.put({ "one.graph.yaml": graph("b: { type: output }", "name: new"), "generated/one/main.ts": "edited" });
  expect((await app.compile(ONE)).unused).toEqual(["one/nodes/a.ts", "one/main.ts"]);
  const left = Object.keys(app.contents()).filter((path) => /one\/.*\./.test(path));
  expect(left.sort()).toEqual(["main.ts", "nodes/a.ts", "notes.md"].map((name) => `generated/one/${name}`));
  expect(existsSync(app.at("generated/two/graph.ts"))).toBe(true);

  renameSync(app.at("one.graph.yaml"), app.at("moved.yaml"));
  await app.compile(["two.graph.yaml"]);
  expect(existsSync(app.at("generated/new"))).toBe(false);
});

test("the manifest has each field and node, with its type and its files", async () => {
  const app = await compiled({
    "one.graph.yaml": graph("a: { type: code, output: { n: integer } }", "state: { tags: [string] }"),
  });
  expect(parseManifest(app.text(MANIFEST)).graphs).toMatchObject([
    {
      source: "../one.graph.yaml",
      state: [{ name: "tags", type: "string[]", reduce: "replace", scope: "run" }],
      nodes: [{ name: "a", type: "code", result: "{ n: number }", files: ["one/nodes/a.ts"] }],
    },
  ]);
  rmSync(app.at(MANIFEST));
  app.put({ "one.graph.yaml": graph() });
  expect((await app.compile(ONE)).changes).toContainEqual({
    action: "update",
    path: "one/types.ts",
    kind: "generated",
  });
});

test.each([
  ["a user's file is in the way", { "generated/one/types.ts": "mine" }, "did not write it"],
  ["a file is where a folder goes", { "generated/one/nodes": "mine" }, "is not a folder"],
  ["the output folder is a file", { generated: "mine" }, "Cannot write"],
  ["the manifest is damaged", { [MANIFEST]: "<<<<<<< HEAD" }, "is damaged"],
  ["the manifest is newer", { [MANIFEST]: '{ "version": 2 }' }, "Upgrade Graph"],
  ["two graphs have one name", { "two.graph.yaml": graph(undefined, "name: ONE") }, "both compile to"],
  ["one graph is wrong", { "two.graph.yaml": graph("a: { type: cod }") }, "two.graph.yaml:3:"],
  [
    "one is in another format",
    { "two.graph.yaml": "name: x\nnodes: [{ id: a, type: input }]\nedges: []" },
    "graph convert",
  ],
])("nothing is written if %s", async (_, files, words) => {
  const app = project({ "one.graph.yaml": graph(), "two.graph.yaml": graph(), ...files });
  const before = app.contents();
  await expect(app.compile([...ONE, "two.graph.yaml"])).rejects.toThrow(words);
  expect(app.contents()).toEqual(before);
});

test("a write that fails half way is undone", async () => {
  const app = await compiled();
  const before = app.contents();
  const next = await compile(graph(undefined, "name: new"), {
    file: app.at(ONE[0]),
    out: app.at("generated"),
  });
  // Each can be written alone, but the first then stands where the second needs a folder.
  next.files.push(...["x", "x/y"].map((path) => ({ path, content: "", kind: "stub" as const })));
  await expect(write([next])).rejects.toMatchObject({ code: "unwritable-file" });
  expect(app.contents()).toEqual(before);
});

test.each(["generated/one", "generated/one/graph.ts", MANIFEST])(
  "a link at %s is not followed",
  async (path) => {
    const outside = await compiled();
    const app = project({ "one.graph.yaml": graph("b: { type: code }"), [`${path}/../keep`]: "" });
    symlinkSync(outside.at(path), app.at(path));
    const before = outside.contents();
    await expect(app.compile(ONE)).rejects.toThrow("is a symbolic link");
    expect(outside.contents()).toEqual(before);
  },
);

test("a manifest cannot have a file outside the folder removed", async () => {
  const app = await compiled();
  const manifest = JSON.parse(app.text(MANIFEST));
  const { generated } = manifest.graphs[0];
  symlinkSync(app.root, app.at("generated/up"));
  for (const path of ["../mine.ts", "up/mine.ts"]) generated[path] = generated["one/graph.ts"];
  app.put({ [MANIFEST]: JSON.stringify(manifest), "mine.ts": app.text("generated/one/graph.ts") });
  await app.compile(ONE);
  expect(existsSync(app.at("mine.ts"))).toBe(true);
});

test.each([
  graph("a: { type: code, run: ../../up.ts#a }", "name: ../../up"),
  forge("../../up", "nodes.a"),
  forge("src", "..up"),
])("no name, source_dir or module leads out of the output folder: %#", async (text) => {
  const app = project({ "a/b/one.yaml": text });
  await app
    .compile(["a/b/one.yaml"], { out: "a/b/out" })
    .catch((error) => expect(error.code).toBe("invalid-graph"));
  expect(
    Object.keys(app.contents())
      .filter((path) => !path.startsWith("a/b/out"))
      .sort(),
  ).toEqual(["a", "a/b", "a/b/one.yaml"]);
});

test("a stub goes where the graph looks for it, if that is inside the output folder", async () => {
  const app = project({ "f.yaml": forge("src", "nodes.a") });
  const { changes } = await app.compile(["f.yaml"], { out: "." });
  expect(changes.filter(({ kind }) => kind === "stub")).toMatchObject([{ path: "src/nodes/a.ts" }]);
  expect((await app.compile(["f.yaml"], { out: "." })).changes).toEqual([]);
});

test("a file is not reported as missing by the compile that writes it", async () => {
  const text = graph("a: { type: code, run: ./generated/a.ts, next: b }, b: { type: code, run: ./b.ts }");
  const { diagnostics } = await compile(text, { file: "one.graph.yaml" });
  expect(diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining('no file "./b.ts"')]);
});

test("an empty file is not in the way", async () => {
  const app = await compiled({ "generated/one/graph.ts": "" });
  expect(app.text("generated/one/graph.ts")).toContain("export default graph");
});

const forgeOf = (nodes: Record<string, object>, fields = "n: int"): string => {
  const edges = Object.keys(nodes).map((end, at, names) => ({ start: names[at - 1] ?? "START", end }));
  return `graph: { source_dir: app, state_type: pydantic, state_fields: { ${fields} } }\nnodes: ${JSON.stringify(nodes)}\nedges: ${JSON.stringify(edges)}\n`;
};

test.each([
  [
    "ts",
    graph("review: { type: code }"),
    graph("Review: { type: code, next: review }, review: { type: code }"),
    "generated/one/nodes/review.ts",
    "generated/one/nodes/review-2.ts",
  ],
  [
    "langgraph",
    forgeOf({ a_b: {} }),
    forgeOf({ "a-b": {}, a_b: {} }),
    "generated/app/graphs/nodes/a_b.py",
    "generated/app/graphs/nodes/a_b_2.py",
  ],
] as const)(
  "in %s, a new node does not take the code of one with a like name",
  async (target, first, second, was, moved) => {
    const app = project({ "one.graph.yaml": first });
    await app.compile(ONE, { target });
    app.put({ "one.graph.yaml": second });
    const before = app.contents();
    await expect(app.compile(ONE, { target })).rejects.toThrow(moved);
    expect(app.contents()).toEqual(before);
    renameSync(app.at(was), app.at(moved));
    await app.compile(ONE, { target });
    expect(app.text(moved)).toBe(before[was]);
  },
);

test.each(["ts", "langgraph"] as const)(
  "in %s, sub-agents whose files have one name get code of their own",
  async (target) => {
    const app = project({
      "one.graph.yaml": forgeOf({
        triage: { graphRef: "y/agent.yaml" },
        billing: { graphRef: "x/agent.yaml" },
      }),
      "x/agent.yaml": forgeOf({ work: {} }),
      "y/agent.yaml": forgeOf({ work: {} }),
    });
    await app.compile(ONE, { target });
    expect(
      Object.keys(app.contents())
        .filter((path) => /\/work\.\w+$/.test(path))
        .sort(),
    ).toEqual([expect.stringContaining("/billing/"), expect.stringContaining("/triage/")]);
  },
);

test("a Literal gets no default that is not among its values", async () => {
  const app = project({
    "one.graph.yaml": forgeOf({ a: {} }, `must: "Literal['x']", may: "Optional[Literal['x']]"`),
  });
  await app.compile(ONE, { target: "langgraph" });
  expect(app.text("generated/app/graphs/state.py")).toMatch(
    /must: .* = Field\(\.\.\.\)\n +may: .* = Field\(default=None\)/,
  );
});

test("a GraphForge file whose name is taken gets the folder of its source_dir, and keeps it", async () => {
  const files = ["a/agent.yaml", "b/agent.yaml"];
  const app = project({ [files[0]]: forge("first", "n"), [files[1]]: forge("second", "n") });
  for (const file of files) await app.compile([file]);
  expect(app.text("generated/agent/graph.ts")).toContain("first/n.ts");
  expect(app.text("generated/second/graph.ts")).toContain("second/n.ts");
  expect((await app.compile(files.toReversed())).changes).toEqual([]);
  rmSync(app.at(files[0]));
  await app.compile([files[1]]);
  expect(existsSync(app.at("generated/second/graph.ts"))).toBe(true);
});

test.each([
  ["ts", "langgraph"],
  ["langgraph", "ts"],
])("one file compiles to %s and then %s in one folder", async (...targets) => {
  const app = project({ "notice.yaml": forge("./notice/", "n") });
  const compileTo = (target) => app.compile(["notice.yaml"], { target, out: "." });
  for (const target of targets) await compileTo(target);
  for (const target of targets) expect((await compileTo(target)).changes).toEqual([]);
  expect(app.text("notice/flowchart.md")).toContain("n.py");
  expect(app.text("notice/flowchart-ts.md")).toContain("n.ts");
});
