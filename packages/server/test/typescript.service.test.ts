import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { load } from "@graph/runtime";
import type { ServerOptions } from "@graph/server";
import { expect, test } from "vitest";
import { type Files, folder, graphOf, serve, write } from "./support.ts";

/** Leaves `NAME.ran` beside itself when it is loaded. */
const moduleOf = (keys: string): string => `import { writeFileSync } from "node:fs";
import { defineGraph } from "@graph/runtime";
writeFileSync(new URL(import.meta.url.replace(/graph.ts.*/, "ran")), "");
export default defineGraph({ input: {}, ${keys} });`;
const saying = (word: string): string => moduleOf(`nodes: { say: { type: "code", run: () => "${word}" } }`);
const including = (file: string, rest = {}): string =>
  JSON.stringify(graphOf({ child: { type: "graph", file } }, rest));
const PLAIN = JSON.stringify(graphOf({ done: { type: "output", value: "plain" } }));

async function served(files: Files, options?: ServerOptions) {
  const dir = folder({ "../package.json": { type: "module" }, ...files });
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(dir, "../node_modules"));
  const server = await serve(dir, options);
  const save = async (path: string, text: string) => {
    const { revision = null } =
      (await server.ok("GET api/files")).files.find((each) => each.path === path) ?? {};
    return server.send(`PUT api/files/${path}`, { text, revision });
  };
  return { ...server, save, ran: (name: string) => existsSync(join(dir, `${name}.ran`)) };
}

test("a listing runs none, and a request for one runs that one, as it is now", async () => {
  const { dir, ok, send, save, ran } = await served({
    "a.graph.ts": saying("one"),
    "b.graph.ts": saying("b"),
    "bad.graph.ts": 'throw new Error("No database.");',
    "parent.graph.yaml": including("b.graph.ts"),
  });
  expect((await ok("GET api/files")).files).toMatchObject([
    { id: "a", format: "typescript", unchecked: true },
    { id: "b" },
    { id: "bad" },
    { id: "parent", format: "v1", unchecked: true, errors: 0 },
  ]);
  for (const list of ["v1/models", "api/graphs", "api/catalog", "api/runs"]) await ok(`GET ${list}`);
  expect((await save("new.graph.yaml", PLAIN)).status).toBe(201);
  expect([ran("a"), ran("b")]).toEqual([false, false]);

  const failed = await send("POST api/runs", { path: "bad.graph.ts" });
  expect(failed.body).toMatchObject({
    code: "invalid-graph",
    detail: expect.stringContaining("No database."),
  });
  expect((await ok("POST api/runs", { path: "a.graph.ts" })).output).toBe("one");
  expect(ran("b")).toBe(false);
  write(dir, { "a.graph.ts": saying("two") });
  expect((await ok("POST api/runs", { path: "a.graph.ts" })).output).toBe("two");
  expect((await ok("POST api/runs", { path: "parent.graph.yaml" })).output).toBe("b");
  expect((await ok("GET api/files")).files.slice(0, 3)).toMatchObject([
    { valid: true, nodes: 1 },
    { usedBy: ["parent.graph.yaml"] },
    { valid: false, errors: 1 },
  ]);
});

test.each([false, true])("no request writes one, with allowCode %s", async (allowCode) => {
  const { dir, send, save, ran } = await served({ "a.graph.ts": saying("one") }, { allowCode });
  const answers = [
    await save("a.graph.ts", saying("sent")),
    await save("new.graph.ts", PLAIN),
    await send("POST api/runs", { path: "a.graph.ts", text: saying("sent") }),
    await send("POST api/validate", { path: "a.graph.ts", text: PLAIN }),
    await send("POST api/duplicate", { path: "a.graph.ts", name: "copy" }),
    await send("DELETE api/files/a.graph.ts"),
  ];
  for (const { body } of answers) expect(body.detail).toContain("Change it in an editor.");
  expect([readFileSync(join(dir, "a.graph.ts"), "utf8"), ran("a")]).toEqual([saying("one"), false]);
});

test("a request may keep one as a child, and adds one only with allowCode", async () => {
  const files = {
    "a.graph.ts": saying("a"),
    "b.graph.ts": saying("b"),
    ".hidden/c.graph.ts": saying("c"),
    "../out.graph.ts": saying("out"),
    "kept.graph.yaml": including("b.graph.ts"),
    "quotes.graph.yaml": graphOf({ ask: { type: "agent", model: "x/y", prompt_file: "a.graph.ts" } }),
  };
  const { dir, ok, send, save, ran } = await served(files);
  symlinkSync(join(dir, "../out.graph.ts"), join(dir, "link.graph.ts"));
  const asTool = graphOf({ a: { type: "tool", tool: "t" } }, { tools: { t: { graph: "a.graph.ts" } } });
  const texts = ["a", ".hidden/c", "../out", "link"].map((name) => including(`${name}.graph.ts`));
  for (const text of [...texts, JSON.stringify(asTool)]) {
    expect((await send("POST api/runs", { text, mode: "dry" })).status).toBe(403);
    expect((await ok("POST api/validate", { text })).refused).not.toEqual([]);
    for (const path of ["new", "kept", "quotes"])
      expect((await save(`${path}.graph.yaml`, text)).status).toBe(403);
  }
  for (const path of ["link.graph.ts", ".hidden/c.graph.ts", "../out.graph.ts"])
    expect((await send("POST api/runs", { path })).body.code).toBe("invalid-path");
  // A resume looks at the run's file, and must not take a draft's path for a name.
  const text = JSON.stringify(graphOf({ ask: { type: "human", next: { yes: [] } } }));
  await ok("POST api/runs", { id: "r", path: "a", text });
  await ok("POST api/runs/r/answer", { answer: "yes" });
  expect(["a", ".hidden/c", "../out"].filter(ran)).toEqual([]);
  expect((await save("kept.graph.yaml", including("b.graph.ts", { description: "New" }))).status).toBe(200);

  const open = await served(files, { allowCode: true });
  expect((await open.ok("POST api/runs", { text: including("a.graph.ts") })).output).toBe("a");
});

test("a saved child cannot take up the tools of one that nobody has opened", async () => {
  const { save } = await served({
    "child.graph.yaml": PLAIN,
    "parent.graph.ts": moduleOf(
      'tools: { pay: { description: "Pays.", run: () => 1 } }, nodes: { c: { type: "graph", file: "child.graph.yaml" } }',
    ),
  });
  const { body } = await save(
    "child.graph.yaml",
    JSON.stringify(graphOf({ a: { type: "tool", tool: "pay" } })),
  );
  expect(body.refused).toEqual([expect.stringMatching(/^in parent.graph.ts, .*"pay"/)]);
});

test("load() runs none when it is given a read function", async () => {
  const { dir, ran } = await served({ "a.graph.ts": saying("a"), "p.graph.yaml": including("a.graph.ts") });
  const read = (path: string): string => readFileSync(path, "utf8");
  for (const file of ["a.graph.ts", "p.graph.yaml"])
    await expect(load(join(dir, file), { read })).rejects.toThrow("no code is run here");
  expect(ran("a")).toBe(false);
  expect((await load(join(dir, "a.graph.ts"))).plan.name).toBe("a");
});
