import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SAMPLES } from "@graph/formats/loop-designer";
import { runTests } from "@graph/runtime/testing";
import { expect, test } from "vitest";
import { folder, graphOf, type Loose, serve, write } from "./support.ts";

const SAYS = "graph: 1\ninput: {}\nnodes:\n  say: { type: agent, model: test/any, prompt: Café }\n";
const visible = (dir: string) => readdirSync(dir).filter((name) => !name.startsWith("."));
const textOf = (dir: string, path: string) => readFileSync(join(dir, path), "utf8");

test("the samples are written once, even if every file is deleted", async () => {
  const { dir } = await serve({});
  expect(visible(dir)).toContain("sample-hello.json");
  for (const name of visible(dir)) rmSync(join(dir, name));
  await serve(dir);
  expect(visible(dir)).toEqual([]);
  // This is all that 0.1.0 left in a folder whose samples were deleted.
  expect(visible((await serve({ "_meta.json": { active: null } })).dir)).toEqual(["_meta.json"]);
});

test("a server with a page writes the samples only when asked, and over nothing", async () => {
  const { dir, ok } = await serve({}, { page: folder() });
  expect(visible(dir)).toEqual([]);
  write(dir, { "sample-hello.graph.yaml": SAYS, "sample-fanout.json": "Mine" });
  const { files } = await ok("POST api/samples");
  expect(files).toHaveLength(Object.keys(SAMPLES).length - 1);
  expect([existsSync(join(dir, "sample-hello.json")), textOf(dir, "sample-fanout.json")]).toEqual([
    false,
    "Mine",
  ]);
});

test("a duplicate brings its mock and its tests, which test the copy", async () => {
  const test = "\uFEFF# Mine\r\ndefaults: { mock: a.mock.json }\r\ncases: [{ expect: { output: Hi } }]\r\n";
  const { dir, ok } = await serve({
    "my flows/a.graph.yaml": SAYS,
    "my flows/a.mock.json": { say: ["Hi"] },
    "my flows/a.test.yaml": test,
    "my flows/a.b.graph.yaml": SAYS,
    "my flows/a.b.test.yaml": "mock: { say: [Other] }\nexpect: { output: Other }\n",
    "tests/smoke.test.yml":
      "graph: ../my flows/a\nmocks: [../my flows/a.mock.json]\nexpect: { output: Hi }\n",
  });
  const { paths } = await ok("POST api/duplicate", { path: "my flows/a.graph.yaml", name: "new one" });
  expect(paths).toEqual([
    "my flows/new one.graph.yaml",
    "my flows/new one.mock.json",
    "my flows/new one.test.yaml",
    "tests/new one.smoke.test.yml",
  ]);
  expect(textOf(dir, paths[2])).toBe(test.replace("a.mock", "new one.mock"));
  for (const name of ["a.graph.yaml", "a.mock.json"]) rmSync(join(dir, "my flows", name));
  const report = await runTests(paths.slice(2).map((path: string) => join(dir, path)));
  expect(report).toMatchObject({ ok: true, passed: 2 });
});

test("a duplicate that would replace a file, or script another graph, writes nothing", async () => {
  const { dir, ok, send } = await serve({
    "a.yaml": SAYS,
    "a.mock.yaml": "say: [Hi]",
    "b.mock.yaml": "say: [Mine]",
    "c.graph.yaml": SAYS,
    "d.mock.json": {},
    "runs.graph.json": graphOf({ a: { type: "command", command: ["true"] } }),
  });
  const before = visible(dir);
  for (const [name, status] of Object.entries({
    b: 409,
    c: 409,
    d: 409,
    "../up": 400,
    ".e": 400,
    "e.mock": 400,
  }))
    expect((await send("POST api/duplicate", { path: "a.yaml", name })).status, name).toBe(status);
  expect((await send("POST api/duplicate", { path: "runs.graph.json", name: "e" })).status).toBe(403);
  expect(visible(dir)).toEqual(before);

  await ok("POST api/duplicate", { path: "a.yaml", name: "e" });
  await ok("DELETE api/files/e.yaml");
  await ok("POST api/duplicate", { path: "a.yaml", name: "e" });
});

test("the list says which graphs use each one", async () => {
  const calling = (graph: string) => graphOf({ call: { type: "graph", file: graph } });
  const { ok } = await serve({
    "sub/child.graph.yaml": SAYS,
    "sub/parent.graph.json": calling("./child.graph.yaml"),
    "top.graph.json": calling("./sub/parent.graph.json"),
  });
  expect((await ok("GET api/files")).files.map(({ usedBy }: Loose) => usedBy)).toEqual([
    ["sub/parent.graph.json", "top.graph.json"],
    ["top.graph.json"],
    [],
  ]);
});

const DESIGNED = JSON.stringify({ ...SAMPLES["sample-hello"], name: "Café" });

test.each([
  ["Latin-1", (text: string) => Buffer.from(text, "latin1")],
  ["UTF-16", (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["big-endian UTF-16", (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["UTF-16 with no mark", (text: string) => Buffer.from(text.replace(/[^\n -~]/g, "e"), "utf16le")],
])("a graph in %s is listed with the reason, and can be deleted", async (_, encode) => {
  const { dir, ok, send } = await serve({ "_meta.json": {} });
  const texts = { "a.graph.yaml": SAYS, "b.yaml": SAYS, "c.json": DESIGNED, "other.yaml": "name: Café" };
  for (const [name, text] of Object.entries(texts)) writeFileSync(join(dir, name), encode(text));
  const { files } = await ok("GET api/files");
  expect(files.map(({ unreadable }: Loose) => unreadable)).toEqual(
    ["a.graph.yaml", "b.yaml", "c.json"].map((name) => expect.stringContaining(`"${name}" is not UTF-8`)),
  );
  writeFileSync(join(dir, "a.graph.yaml"), encode(`${SAYS}# More`));
  const statuses: number[] = [];
  for (const { path, revision } of files)
    statuses.push((await send(`DELETE api/files/${path}?revision=${revision}`)).status);
  expect(statuses).toEqual([409, 200, 200]);
  expect(visible(dir)).toEqual(["_meta.json", "a.graph.yaml", "other.yaml"]);
});
