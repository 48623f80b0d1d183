import { chmodSync, chownSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { Folder } from "./support.ts";

const FILES = {
  "notes/a.txt": "Dogs bury bones.",
  "find.graph.yaml": {
    graph: 1,
    tools: { docs: { plugin: "@graph/plugin-retrieval", config: { sources: ["notes"] } } },
    nodes: { find: { type: "tool", tool: "docs.search", with: { query: "{{ input.task }}" } } },
  },
  "diary.yaml": {
    nodes: [
      { id: "in", type: "input" },
      { id: "out", type: "output" },
    ],
    edges: [{ from: "in", to: "out" }],
  },
};

/** The usual umask would otherwise depend on who runs the tests. */
function project(): Folder {
  const before = process.umask(0o022);
  onTestFinished(() => void process.umask(before));
  const folder = new Folder(FILES);
  chmodSync(folder.path, 0o755);
  return folder;
}

const modeOf = ({ path }: Folder, name: string): number => statSync(join(path, name)).mode & 0o777;

function within({ path }: Folder, name: string): string[] {
  const names = readdirSync(join(path, name), { recursive: true, encoding: "utf8" });
  return [name, ...names.map((each) => join(name, each))].filter((each) => !each.endsWith(".gitignore"));
}

const exposed = (folder: Folder, names: string[]): string[] =>
  names.filter((name) => modeOf(folder, name) & 0o077);

function expose(folder: Folder, names: string[]): void {
  for (const name of names) chmodSync(join(folder.path, name), modeOf(folder, name) & 0o100 ? 0o755 : 0o644);
}

test("the store, an index, a trace and a state file are private, and become so again when they are opened", async () => {
  const folder = project();
  const use = async () => {
    expect((await folder.graph("run", "find", "-i", "bones", "--trace", "t.json")).code).toBe(0);
    expect((await folder.graph("run", "diary.yaml", "-i", "x", "--state")).code).toBe(0);
  };
  await folder.graph("ingest", "--graph", "find");
  await use();
  const ours = [...within(folder, ".graph"), ...within(folder, ".graphloop"), "t.json"];
  expect(ours).toEqual(
    expect.arrayContaining([
      ".graph/runs.db",
      ".graph/index/owners.sqlite",
      expect.stringMatching(/index.find-\w+\.db$/),
      ".graphloop/state.json",
    ]),
  );
  expect(exposed(folder, ours)).toEqual([]);

  expose(folder, ours);
  await use();
  expect(exposed(folder, ours)).toEqual([]);
  expose(folder, ["t.json"]);
  await folder.graph("viz", "--trace", "t.json", "-o", "path.md");
  expect(["t.json", "path.md", "."].map((name) => modeOf(folder, name))).toEqual([0o600, 0o644, 0o755]);
});

test("the files beside a store in use are private, as are the folders made for it", async () => {
  const folder = project();
  const path = join(folder.path, "new/deep/runs.db");
  const runtime = createRuntime({ store: sqlite(path) });
  onTestFinished(() => runtime.close());
  await runtime.run({ graph: 1, nodes: { out: { type: "output", value: "x" } } }, "x");
  const names = within(folder, "new");
  expect(names.join()).toMatch(/runs\.db-holder-.*runs\.db-shm.*runs\.db-wal/);
  expect(exposed(folder, names)).toEqual([]);

  const data = names.filter((name) => /\.db(-wal|-shm)?$/.test(name));
  expose(folder, data);
  await sqlite(path).close();
  expect(exposed(folder, data)).toEqual([]);
});

test("a folder of the user's keeps its mode, as does a file that is no store", async () => {
  const folder = project();
  mkdirSync(join(folder.path, "shared"));
  symlinkSync("shared", join(folder.path, ".graph"));
  for (const path of ["runs.db", "notes/runs.db", ".graph/runs.db"]) {
    await sqlite(join(folder.path, path)).close();
    expect(modeOf(folder, path)).toBe(0o600);
  }
  expect(() => sqlite(join(folder.path, "notes/a.txt"))).toThrow("is not a database");
  expect([".", "notes", "shared", "notes/a.txt"].map((name) => modeOf(folder, name))).toEqual([
    0o755, 0o755, 0o755, 0o644,
  ]);
});

test("an index that is read-only is searched, and stays read-only", async () => {
  const folder = project();
  const { index } = (await folder.graph("ingest", "--graph", "find", "--json")).json;
  const names = [relative(folder.path, index), ".graph/index/owners.sqlite"];
  for (const name of names) chmodSync(join(folder.path, name), 0o444);
  expect((await folder.graph("run", "find", "-i", "bones")).stdout).toContain("Dogs bury bones.");
  expect(names.map((name) => modeOf(folder, name))).toEqual([0o400, 0o400]);
});

// Only root can give a file away.
test.runIf(process.geteuid?.() === 0)("another user's store opens, and keeps its mode", async () => {
  const folder = project();
  const names = [".graph", ".graph/runs.db"];
  await sqlite(join(folder.path, ".graph/runs.db")).close();
  expose(folder, names);
  for (const name of names) chownSync(join(folder.path, name), 12_345, 12_345);
  expect((await folder.graph("runs", "list")).code).toBe(0);
  expect(names.map((name) => modeOf(folder, name))).toEqual([0o755, 0o644]);
});
