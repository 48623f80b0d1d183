import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const judge = { type: "gate", prompt: "Good?", on_exhausted: "ship", next: { again: "work", ship: "done" } };
const work = { type: "agent", title: "Worker", prompt: "Go.", next: "judge" };
const FILES = {
  "my loop.graph.json": graphOf({ work, judge, done: { type: "output" } }),
  "mock.json": { judge: ["again", "ship"] },
};

test("a graph is drawn on stdout, or in a file whose name may ask for Markdown", async () => {
  const folder = new Folder(FILES);
  const plain = await folder.graph("viz", "my loop", "--direction", "TB", "--no-legend");
  expect(plain).toMatchObject({ code: 0, stderr: "", stdout: expect.stringMatching(/^flowchart TB\n/) });
  expect(plain.stdout).not.toContain("Legend");

  const { json } = await folder.graph(
    "viz",
    "my loop",
    "--direction",
    "TB",
    "--no-legend",
    "-o",
    "a.md",
    "--json",
  );
  expect(folder.read("a.md")).toBe(`# my loop\n\n\`\`\`mermaid\n${plain.stdout}\`\`\`\n`);
  expect(json).toEqual({ format: "markdown", diagram: folder.read("a.md"), file: "a.md" });
  expect(folder.has(".graph")).toBe(false);
});

test("--viz, a trace and a run's id give the same path, and the id outlives an edit", async () => {
  const folder = new Folder(FILES);
  await folder.graph(
    "run",
    "my loop",
    "--mock",
    "mock.json",
    "--id",
    "r",
    "--trace",
    "t.json",
    "--viz",
    "run.md",
  );
  const page = folder.read("run.md");
  expect(page).toContain("Run: ok, after 5 visits.");
  expect(page).toContain('["Worker ×2"]');

  folder.write("t.json", `\ufeff${folder.read("t.json").replaceAll("\n", "\r\n")}`);
  expect((await folder.graph("viz", "--trace", "t.json", "--markdown")).stdout).toBe(page);
  folder.write("my loop.graph.json", graphOf({ work: { ...work, next: [] } }));
  expect((await folder.graph("viz", "r", "--markdown")).stdout).toBe(page);

  const edited = await folder.graph("viz", "my loop", "--run", "r");
  expect(edited.stderr).toContain("which are not drawn: judge, done.");
  expect(edited.stdout).toContain('["Worker ×2"]');
});

test("a failed run is drawn too", async () => {
  const folder = new Folder({ ...FILES, "mock.json": { work: [{ $error: "No." }] } });
  const { code } = await folder.graph("run", "my loop", "--mock", "mock.json", "--viz", "run.mmd");
  expect(code).toBe(1);
  expect(folder.read("run.mmd")).toMatch(/^flowchart LR\n.*Worker<br\/>\(failed\)/s);
});

test("a trace from a newer version is refused", async () => {
  const folder = new Folder({ ...FILES, "t.json": { events: [{ event: "run_start", version: 999 }] } });
  const { json } = await folder.graph("viz", "my loop", "--trace", "t.json", "--json");
  expect(json.error.code).toBe("newer-version");
});

test("a diagram past Mermaid's limits comes with a warning", async () => {
  const ids = Array.from({ length: 501 }, (_, at) => `a${at}`);
  const nodes = Object.fromEntries(ids.map((id) => [id, { type: "output" }]));
  const { code, stderr } = await new Folder({ "g.json": graphOf(nodes, { start: ids }) }).graph(
    "viz",
    "g.json",
  );
  expect([code, stderr]).toEqual([0, expect.stringContaining("large-diagram: The diagram has 501 links")]);
});

test.each([
  [["viz"], "Give a graph"],
  [["viz", "my lop"], 'Did you mean "my loop"?'],
  [["viz", "--run", "absent"], "unknown-run"],
  [["viz", "my loop", "--trace", "mock.json"], 'it has no list of "events"'],
  [["viz", "my loop", "-o", "./my loop.graph.json"], "would replace it"],
  [["run", "my loop", "--dry-run", "--viz", "absent/run.md"], 'Cannot write "absent/run.md"'],
])("%j is refused", async (args, words) => {
  const folder = new Folder(FILES);
  expect(await folder.graph(...args)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(words),
  });
  expect(JSON.parse(folder.read("my loop.graph.json"))).toEqual(FILES["my loop.graph.json"]);
  expect(folder.has(".graph")).toBe(false);
});
