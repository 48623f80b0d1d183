import { expect, test } from "vitest";
import { Folder } from "./support.ts";

const GRAPH = `name: diary
description: Notes each task.
nodes:
  - {id: start, type: input, writes_state: log, state_append: true}
  - {id: first, prompt: "{{ input }}"}
  - {id: second, type: gate, choices: [keep, drop], on_exhausted: keep, prompt: "{{ input }}"}
  - {id: end, type: output, join: any, prompt: "{{ results.first }} {{ state.log.0 }} {{ vars.n }}"}
edges:
  - {from: start, to: first}
  - {from: first, to: second}
  - {from: second, to: end, when: keep}
  - {from: second, to: end, when: drop}
`;

test("a run survives a kill, and its resume saves the state once", async () => {
  const folder = new Folder({
    "diary.yaml": GRAPH,
    "slow.json": { first: ["kept"], second: [{ $delay_ms: 60_000 }] },
    "quick.json": { first: ["asked twice"] },
  });
  const started = folder.start("run", "diary", "-i", "go", "--mock", "slow.json", "--id", "r", "--state");
  await started.says("second: started");
  started.child.kill("SIGKILL");
  await started.ended;

  const { json } = await folder.graph("resume", "r", "--mock", "quick.json", "--json");
  expect(json).toMatchObject({ id: "r", status: "ok", output: "kept go ", final_node: "end", steps: 4 });
  expect(JSON.parse(folder.read(".graphloop/state.json")).diary).toMatchObject({ log: ["go"], _runs: 1 });
});

test("graph_looper's flags and search path work, and its run becomes a test", async () => {
  const folder = new Folder({
    "flows/draft-critique.yaml": GRAPH,
    "task.txt": "from the file",
    "s.json": { mine: { log: ["earlier"] } },
  });
  folder.env.GRAPHLOOPER_PATH = "flows";
  const { json } = await folder.graph(
    ...["run", "draft-critique", "-i", "loses", "--input-file", "task.txt", "--var", "n=1.10", "--dry-run"],
    ...["--state", "s.json", "--namespace", "mine", "--json", "--trace", "t.json", "--id", "r"],
  );
  expect(json).toMatchObject({ task: "from the file", output: "[mock:first] earlier 1.10" });
  expect(json).not.toHaveProperty("trace");
  expect(JSON.parse(folder.read("t.json")).trace[0]).toMatchObject({ seq: 0, kind: "run_start" });
  expect(JSON.parse(folder.read("s.json")).mine.log).toEqual(["earlier"]);

  expect((await folder.graph("test", "--from-run", "r", "--out", "r.test.yaml")).code).toBe(0);
  const { code, stdout } = await folder.graph("test", "--coverage");
  expect([code, stdout.match(/not taken: .*/g)]).toEqual([0, ['not taken: choice "drop" of second']]);
  expect(JSON.parse(folder.read("s.json"))).toEqual({ mine: { log: ["earlier"] } });
});

test("a trace that is named after its graph does not hide it, and mistakes exit with 2", async () => {
  const folder = new Folder({ "flows/diary.yaml": GRAPH, "diary.json": { trace: [] } });
  folder.env.GRAPHLOOPER_PATH = "flows";
  const [found, misspelt, empty] = await Promise.all([
    folder.graph("validate", "diary"),
    folder.graph("validate", "diaryy"),
    folder.graph("run", "diary", "-i", "", "--dry-run"),
  ]);
  expect([found.code, misspelt.code, empty.code]).toEqual([0, 2, 2]);
  expect(found.stdout).not.toContain("limits.max_tokens");
  expect(misspelt.stderr).toContain('Did you mean "diary"?');
  expect(empty.stderr).toContain("The task is empty");
});

test("a version 1 graph takes the bare --state, and says where else its memory can go", async () => {
  const run = ["run", "triage", "-i", "A brief.", "--dry-run", "--state"];
  const folder = new Folder();
  const [bare, named] = await Promise.all([folder.graph(...run), folder.graph(...run, "s.json")]);
  expect([bare.code, named.code]).toEqual([0, 2]);
  expect(named.stderr).toContain("--store FILE");
});
