import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPROVAL, graphOf, type Loose, serve, write } from "./support.ts";

const SAVED =
  "\uFEFF# Заметка\r\ngraph: 1\r\ndescription: Says it\r\nnodes:\r\n  a: { type: output, value: one }\r\n";
const URL_OF = "api/files/sub/%D0%BC%D0%BE%D0%B9%20100%25.graph.yaml";
const NAME = "sub/мой 100%.graph.yaml";

test("the list has the graphs of every format, broken ones too, and nothing else", async () => {
  const { ok } = await serve({
    [NAME]: SAVED,
    "loop.json": { nodes: { a: { primitive: "prompt", config: { text: "x" } } }, edges: [] },
    "loop.graph.json": APPROVAL,
    "looper.yaml":
      "nodes:\n  - { id: a, type: input }\n  - { id: b, type: output }\nedges:\n  - { from: a, to: b }",
    "forge.yaml": "graph: { name: f }\nnodes: { a: {} }\nedges: []",
    "broken.yaml": "nodes: [",
    "a.test.yaml": "graph: a.graph.yaml\ncases: []",
    "a.eval.yaml": "graph: a\ndata: a.csv\nscores: { nodes: { if: output } }",
    "cluster.yaml": "nodes: 3",
    "package.json": {},
    ".hidden/a.graph.json": APPROVAL,
    "node_modules/a.graph.json": APPROVAL,
  });
  const { files } = await ok("GET api/files");
  expect(files.map(({ id, format, valid }: Loose) => [id, format, valid])).toEqual([
    ["broken", "v1", false],
    ["forge", "GraphForge", false],
    ["loop.graph.json", "v1", true],
    ["loop", "loop-designer", true],
    ["looper", "graph_looper", true],
    ["sub/мой 100%", "v1", true],
  ]);
  expect(files.at(-1)).toMatchObject({ path: NAME, description: "Says it", nodes: 1 });
});

test("a file that is not UTF-8 is listed with the reason, and is not replaced", async () => {
  const { ok, send, dir } = await serve({ "a.graph.json": APPROVAL });
  writeFileSync(join(dir, "wide.graph.yaml"), SAVED, "utf16le");
  const { valid, diagnostics, revision } = await ok("GET api/files/wide.graph.yaml");
  expect([valid, diagnostics[0].message]).toEqual([false, expect.stringContaining("not UTF-8")]);
  expect((await send("PUT api/files/wide.graph.yaml", { text: SAVED, revision })).status).toBe(400);
});

test("a save keeps every byte, and never replaces a change or writes an invalid graph", async () => {
  const { ok, send, dir } = await serve({ [NAME]: SAVED });
  const onDisk = (): string => readFileSync(join(dir, NAME), "utf8");
  const { text, revision } = await ok(`GET ${URL_OF}`);
  expect(text).toBe(SAVED);
  const edited = SAVED.replace("one", "two");
  const saved = await ok(`PUT ${URL_OF}`, { text: edited, revision });
  expect(onDisk()).toBe(edited);

  const invalid = await send(`PUT ${URL_OF}`, {
    text: edited.replace("output", "outptu"),
    revision: saved.revision,
  });
  expect(invalid).toMatchObject({ status: 400, body: { diagnostics: [{ file: NAME, line: 5 }] } });
  write(dir, { [NAME]: SAVED });
  for (const stale of [saved.revision, null])
    expect(await send(`PUT ${URL_OF}`, { text: edited, revision: stale })).toMatchObject({
      status: 409,
      body: { revision },
    });
  expect((await send(`DELETE ${URL_OF}?revision=${saved.revision}`)).status).toBe(409);
  expect(onDisk()).toBe(SAVED);

  const racing = await Promise.all(
    ["x", "y"].map((value) => send(`PUT ${URL_OF}`, { text: SAVED.replace("one", value), revision })),
  );
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 409]);
  expect(await ok(`DELETE ${URL_OF}`)).toEqual({ files: [] });
  expect((await send(`PUT ${URL_OF}`, { text: SAVED, revision: null })).status).toBe(201);
});

test("a file comes with those that it refers to, and is checked again when one changes", async () => {
  const parent = graphOf({ a: { type: "graph", file: "../child.graph.json" } });
  const child = graphOf({ b: { type: "agent", prompt_file: "prompts/b.md" } });
  const { ok, dir } = await serve({ "sub/parent.graph.json": parent, "child.graph.json": child });
  const references = { "child.graph.json": JSON.stringify(child), "prompts/b.md": null };
  expect(await ok("GET api/files/sub/parent.graph.json")).toMatchObject({ valid: false, references });
  write(dir, { "prompts/b.md": "Hello" });
  const checked = await ok("POST api/validate", { path: "sub/parent.graph.json" });
  expect(checked).toMatchObject({
    valid: true,
    references: { "prompts/b.md": "Hello" },
    plan: { name: "parent" },
  });
});

test("a name that no file can have is the request's mistake", async () => {
  const { send } = await serve({ "a.graph.json": APPROVAL, "folder.graph.yaml/note.txt": "" });
  for (const path of [
    "a.graph.json/b.graph.yaml",
    "a.graph.json/b/c.graph.yaml",
    "folder.graph.yaml",
    `${"x".repeat(300)}.graph.yaml`,
  ])
    expect(
      await send(`PUT api/files/${encodeURIComponent(path)}`, { text: SAVED, revision: null }),
      path,
    ).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining("Choose another name") },
    });
});

test("no path leaves the folder, and only graphs are read, replaced or deleted", async () => {
  const { send, dir } = await serve(
    { "a.graph.json": APPROVAL, "../out.graph.json": APPROVAL, "data.json": "[1]" },
    { allowCode: true },
  );
  symlinkSync(join(dir, ".."), join(dir, "up"));
  symlinkSync(join(dir, "../out.graph.json"), join(dir, "link.graph.json"));
  const outside = [
    "../out.graph.json",
    join(dir, "../out.graph.json"),
    "up/out.graph.json",
    "link.graph.json",
  ];
  const others = [
    "..\\out.graph.json",
    "up/new.graph.json",
    ".git/a.graph.json",
    "a\0.json",
    "package.json",
    "a.js",
    "data.json",
  ];
  for (const path of [...outside, ...others]) {
    const url = `api/files/${encodeURIComponent(path)}`;
    const responses = [
      await send(`GET ${url}`),
      await send(`PUT ${url}`, { text: SAVED, revision: null }),
      await send(`DELETE ${url}`),
      await send("POST api/runs", { path }),
      await send("POST v1/chat/completions", { model: path, messages: [{ role: "user", content: "x" }] }),
    ];
    for (const { status } of responses) expect([400, 404, 409], path).toContain(status);
  }
  expect([existsSync(join(dir, "../new.graph.json")), readFileSync(join(dir, "data.json"), "utf8")]).toEqual([
    false,
    "[1]",
  ]);
  expect((await send("GET api/files")).body.files).toHaveLength(1);
});

test("a new file does not take another's id, and a mock script may be YAML", async () => {
  const text = JSON.stringify(graphOf({ ask: { type: "agent", prompt: "Well?" } }));
  const { send, ok } = await serve({ "x.yaml": text, "x.mock.yml": "\uFEFF---\r\nask: yes\r\n" });
  expect(await send("PUT api/files/x.json", { text, revision: null })).toMatchObject({
    status: 409,
    body: { code: "id-taken" },
  });
  expect(await ok("PUT api/files/x.yml", { text, revision: null })).toMatchObject({ id: "x.yml" });
  const run = { path: "x.yaml", mode: "mock", wait: true };
  expect(await ok("POST api/runs", run)).toMatchObject({ output: "yes" });
});

test("a Loop Designer document with no nodes can be created, and cannot replace a file", async () => {
  const { send } = await serve({});
  const put = (document: object, revision: string | null) =>
    send("PUT api/files/new.json", { text: JSON.stringify(document), revision });
  const blank = { name: "new", nodes: {}, edges: [] };
  expect((await put({ ...blank, scripts: {} }, null)).status).toBe(400);
  const { status, body } = await put(blank, null);
  expect(status).toBe(201);
  expect((await put({ ...blank, name: "other" }, body.revision)).status).toBe(400);
});
