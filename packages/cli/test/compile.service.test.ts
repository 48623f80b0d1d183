import { expect, test } from "vitest";
import { eventually, Folder } from "./support.ts";

const FILES = {
  "a.graph.yaml":
    "graph: 1\nnodes: { work: { type: code, next: b }, b: { type: graph, file: b.graph.yaml } }",
  "b.graph.yaml": "graph: 1\nnodes: { ask: { type: agent, prompt_file: ask.md } }",
  "ask.md": "First",
};

test("--dry-run lists changes, and --check names the files that have drifted", async () => {
  const folder = new Folder(FILES);
  const compile = (...flags: string[]) => folder.graph("compile", "a.graph.yaml", "b", ...flags);
  expect(await compile("--dry-run")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("would create generated/a/nodes/work.ts"),
  });
  expect(folder.has("generated")).toBe(false);
  expect((await compile("--json")).json.changes).toContainEqual({
    action: "create",
    path: "b/graph.ts",
    kind: "generated",
  });
  expect(await compile("--check")).toMatchObject({ code: 0, stdout: "" });
  folder.write("ask.md", "Second");
  expect(await compile("--check")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("out of date generated/a/graph.ts"),
  });
  expect(folder.read("generated/a/graph.ts")).toContain("First");
});

test("--watch follows a child's prompt file, and outlasts a mistake", async () => {
  const folder = new Folder(FILES);
  const { child, says, ended } = folder.start("compile", "a.graph.yaml", "--watch");
  await says("Watching");
  folder.write("b.graph.yaml", "graph: 1\nnodes: { ask: { type: agnet } }");
  await says("b.graph.yaml:2:");
  folder.write("b.graph.yaml", FILES["b.graph.yaml"]);
  await says("up to date");
  folder.write("ask.md", "Second");
  await eventually(() => expect(folder.read("generated/a/graph.ts")).toContain("Second"));
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
});

test("migrate names the stored threads that a change affects", async () => {
  const text =
    "graph: 1\nstate: { seen: { type: integer, default: 0, scope: thread } }\nnodes: { ask: { type: human, prompt: Go? } }";
  const folder = new Folder({ "a.graph.yaml": text });
  await folder.graph("compile", "a");
  await folder.graph("run", "a", "-i", "x", "--thread", "lobby");
  folder.write("a.graph.yaml", text.replace("integer, default: 0", 'string, default: ""'));
  for (const flag of ["--store", "--checkpoints"])
    expect(await folder.graph("migrate", "a", flag, "typo.db")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("typo.db"),
    });
  expect(await folder.graph("migrate", "a")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^retyped field seen: number -> string\n {2}threads: lobby \(run /),
  });
});
