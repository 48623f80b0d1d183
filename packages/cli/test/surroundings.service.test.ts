import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const ASK = { type: "human", prompt: "Go on?" };

function cleaning(): Folder {
  return new Folder({
    "build/ours.txt": "",
    "app/build/theirs.txt": "",
    "app/mark.mjs":
      'import { writeFileSync } from "node:fs"; export const mark = () => writeFileSync("marked.txt", "");',
    "app/clean.graph.json": graphOf({
      ask: { ...ASK, next: { yes: "remove" } },
      remove: { type: "command", command: ["rm", "-r", "build"], next: "mark" },
      mark: { type: "code", run: "./mark.mjs#mark" },
    }),
  });
}
const START = 'cd app && node "$GRAPH" run clean --id r --store ../runs.db';

test("a run that is resumed from another folder works in its own, and flags' paths stay the caller's", async () => {
  const folder = cleaning();
  await folder.shell(START);
  const { code } = await folder.graph(
    "resume",
    "r",
    "--answer",
    "yes",
    "--store",
    "runs.db",
    "--trace",
    "t.json",
  );
  const paths = ["build", "app/build", "marked.txt", "app/marked.txt", "t.json"];
  expect([code, paths.filter((path) => folder.has(path))]).toEqual([
    0,
    ["build", "app/marked.txt", "t.json"],
  ]);
});

test("a run whose folder is gone does not go on, keeps its wait, and can be cancelled", async () => {
  const folder = cleaning();
  await folder.shell(START);
  renameSync(join(folder.path, "app"), join(folder.path, "moved"));
  const { stderr } = await folder.graph("resume", "r", "--answer", "yes", "--store", "runs.db");
  expect([stderr, folder.has("build")]).toEqual([expect.stringContaining("which is gone"), true]);
  expect((await folder.graph("runs", "cancel", "r", "--store", "runs.db")).code).toBe(0);
});

test("a run whose reducer is gone can be shown, cancelled and pruned, which frees its thread", async () => {
  const state = { n: { type: "number", default: 0, reduce: "./add.mjs#add", scope: "thread" } };
  const nodes = {
    a: { type: "transform", value: "one", set: { n: 5 }, next: "ask" },
    ask: { ...ASK, form: { a: "string" } },
  };
  const add = "export const add = (a, b) => a + b;";
  const folder = new Folder({
    "g.graph.json": graphOf(nodes, { state, finally: { type: "transform", value: 0 } }),
    "add.mjs": add,
  });
  await folder.graph("run", "g", "--thread", "t", "--id", "r");
  const { state: _, ...whole } = (await folder.graph("runs", "show", "r", "--json")).json;
  rmSync(join(folder.path, "add.mjs"));

  const { json } = await folder.graph("runs", "show", "r", "--json");
  expect(json).toEqual({ ...whole, state: {}, incomplete: expect.stringContaining("add.mjs") });
  expect(await folder.graph("runs", "cancel", "r")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('without its "finally"'),
  });
  folder.write("add.mjs", add);
  expect((await folder.graph("runs", "show", "r", "--json")).json).toMatchObject({
    status: "cancelled",
    state: { n: 5 },
    waiting: [],
  });
  expect((await folder.graph("run", "g", "--thread", "t")).code).toBe(3);
  rmSync(join(folder.path, "add.mjs"));
  expect((await folder.graph("runs", "prune", "--all")).stdout).toContain("Removed 1 run");
});

test("a local run refuses --temporal", async () => {
  const folder = new Folder({ "g.graph.json": graphOf({ a: { type: "output", pause: "before" } }) });
  await folder.graph("run", "g", "--id", "r");
  expect(await folder.graph("resume", "r", "--temporal", "127.0.0.1:1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot move to Temporal"),
  });
  expect((await folder.graph("resume", "r")).code).toBe(0);
});

test("a credential is in the output, and not in the trace or the progress", async () => {
  const folder = new Folder({
    "g.graph.json": graphOf({ a: { type: "command", command: ["printenv", "MY_TOKEN"] } }),
  });
  folder.env.MY_TOKEN = "made-up-token";
  const { stdout, stderr } = await folder.graph("run", "g", "--trace", "t.json");
  expect(stdout).toContain("made-up-token");
  expect(folder.read("t.json") + stderr).not.toContain("made-up");
});

test("a project that moves with its store keeps the memory of its files", async () => {
  const nodes = { a: { type: "transform", value: "{{ memory.last }}!", remember: { key: "last" } } };
  const folder = new Folder({ "old/sub/bot.graph.json": graphOf(nodes) });
  await folder.shell('cd old && node "$GRAPH" run sub/bot.graph.json');
  expect(
    (await folder.shell('mv old new && cd new && node "$GRAPH" run sub/bot.graph.json')).stdout.trim(),
  ).toBe("!!");
});

test("a run that is resumed from another folder reads its own folder's .env", async () => {
  const nodes = { a: { type: "command", command: ["sh", "-c", "echo $WHO $OUTER"], pause: "before" } };
  const folder = new Folder({
    ".env": "WHO=outer\nOUTER=too",
    "app/.env": "WHO=inner",
    "app/clean.graph.json": graphOf(nodes),
  });
  await folder.shell(START);
  expect((await folder.graph("resume", "r", "--store", "runs.db", "--json")).json.output.stdout).toBe(
    "inner",
  );
});
