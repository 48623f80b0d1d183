import {
  appendFileSync,
  chmodSync,
  cpSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { echo, eventually, GUARDED, GUARDED_FILES, Home, latest, said } from "./support.ts";

test("a file flows through two agents, and each remembers its own history", async () => {
  const home = await new Home().lead(echo, { a: { prompt: "Be brief." }, b: { inputs: ["a/out"] } });
  home.write("a/in/first note.txt", "\ufeffこんにちは\r\nagain\r\n");
  expect(await home.outputs(1, "b/out")).toEqual(["re re こんにちは\nagain"]);
  home.write("a/in/0.txt", "two");
  await home.outputs(2, "b/out");
  expect(said(home.chats[2])).toEqual([
    "system: Be brief.",
    "user: こんにちは\nagain",
    "assistant: re こんにちは\nagain",
    "user: two",
  ]);
  expect(home.names("a/out")).toEqual([expect.stringMatching(/^out-\d{13}\.txt$/), expect.any(String)]);
  expect(home.server.refusals).toEqual([]);
});

test("what an agent writes is private, and a folder or file of the user's keeps its mode", async () => {
  const home = new Home({ "a/out/mine.txt": "An example." });
  chmodSync(home.at("a/out"), 0o755);
  await home.lead(echo, { a: { stream_output: "a/live" } });
  home.write("a/in/1.txt", "one");
  await home.outputs(2);
  await home.leader.close();
  const written = [
    `a/out/${home.names("a/out")[1]}`,
    `a/live/${home.names("a/live")[0]}`,
    ".graph/agents/state.db",
  ];
  const folders = [".graph", ".graph/agents"];
  const modes = (names: string[]) => [...new Set(names.map((name) => statSync(home.at(name)).mode & 0o777))];
  expect([modes(written), modes([...folders, "a/in", "a/live"])]).toEqual([[0o600], [0o700]]);

  for (const name of written) chmodSync(home.at(name), 0o644);
  for (const name of [...folders, "a/out/mine.txt"]) chmodSync(home.at(name), 0o755);
  await home.start();
  expect([written, folders, ["a/out", "a/out/mine.txt"]].map(modes)).toEqual([[0o600], [0o700], [0o755]]);
});

test("new input interrupts the turn, and one answer takes both", async () => {
  const home = await new Home().lead((request) =>
    latest(request) === "one" ? { text: "half", cut: "hang" } : echo(request),
  );
  home.write("a/in/1.txt", "one");
  await eventually(() => expect(home.read(`a/out/${home.names("a/out")[0]}`)).toBe("half"));
  expect(home.texts("a/out")).toEqual([]);
  home.write("a/in/2.txt", "two");
  expect(await home.outputs(1)).toEqual(["re two"]);
  await home.chats[0].closed;
  expect(said(home.chats[1]).join()).toMatch(/one.*two/s);
  expect(home.names("a/out")).toHaveLength(1);
});

test("input that arrives during a turn comes after that turn's answer", async () => {
  const home = new Home();
  await home.lead(
    async (request) => {
      if (latest(request) !== "one") return echo(request);
      home.write("a/in/2.txt", "two");
      await home.becomes({ pending: 2 });
      return echo(request);
    },
    { a: { max_interruptions: 0 } },
  );
  home.write("a/in/1.txt", "one");
  await home.outputs(2);
  expect(said(home.chats[1])).toEqual(["user: one", "assistant: re one", "user: two"]);
});

test("files of one age are in the order of their names, and an edit is a new message", async () => {
  const home = new Home();
  for (const name of ["10", "2", "1"]) home.write(`a/in/${name}.txt`, `n${name}`);
  const time = new Date(Date.now() - 60_000);
  for (const name of home.names("a/in")) utimesSync(home.at(`a/in/${name}`), time, time);
  await home.lead(echo);
  await home.outputs(1);
  expect(said(home.chats[0]).join().match(/n\d+/g)).toEqual(["n1", "n2", "n10"]);
  home.write("a/in/1.txt", "corrected");
  await home.outputs(2);
  expect(
    said(home.chats[1])
      .join()
      .match(/\bn\d+|corrected/g),
  ).toEqual(["n2", "n10", "n10", "corrected"]);
});

test("temporary, empty, binary and half-written files are not messages", async () => {
  const home = await new Home().lead(echo, { a: {} }, { settle_ms: 400 });
  for (const name of [".x.swp", "x.txt~", "#x#", "4913", "x.tmp", "x.part", "~$x.docx", "x.crdownload"])
    home.write(`a/in/${name}`, "draft");
  home.write("a/in/empty.txt", "");
  home.write("a/in/data.bin", Buffer.from([0xff, 0, 0xfe, 0, 0, 0xc3]));
  home.write("a/in/folder/deep.txt", "deep");
  home.write("a/in/slow.txt", "a");
  for (const letter of "bc") {
    await sleep(30);
    appendFileSync(home.at("a/in/slow.txt"), letter);
  }
  expect(await home.outputs(1)).toEqual(["re abc"]);
  expect(home.chats.map(said)).toEqual([["user: abc"]]);
  renameSync(home.at("a/in/x.part"), home.at("a/in/x.txt"));
  expect((await home.outputs(2))[1]).toBe("re draft");
});

test("what arrives while the leader is down is answered once, also in a copy of the project", async () => {
  const home = await new Home().lead(echo);
  home.write("a/in/1.txt", "one");
  await home.outputs(1);
  await home.leader.close();
  home.write("a/in/2.txt", "two", 3600);
  await home.start();
  await home.outputs(2);
  await home.leader.close();

  const copy = new Home();
  // The socket's folder is not part of a project, and a copy of it may not be private.
  cpSync(home.path, copy.path, { recursive: true, filter: (path) => path !== home.at("run") });
  copy.write("config.yaml", { ...JSON.parse(home.read("config.yaml")), settle_ms: 500 });
  await copy.start();
  copy.write("a/in/3.txt", "three");
  expect((await copy.outputs(3))[2]).toBe("re three");
  expect(said(home.chats[2])).toEqual([
    "user: one",
    "assistant: re one",
    "user: two",
    "assistant: re two",
    "user: three",
  ]);
  expect(home.chats.map(latest)).toEqual(["one", "two", "three"]);
});

test("folders with a past are history, and only what is newer than their last answer is answered", async () => {
  const home = new Home();
  home.write("a/in/old.txt", "old", 40);
  home.write("a/out/tool_output/tool-read_file-0-1700000000000-call_9.txt", "found", 30);
  home.write("a/out/out-1.txt", "answer", 20);
  home.write("a/in/new.txt", "new", 10);
  await home.lead(echo);
  await home.outputs(2);
  expect(said(home.chats[0])).toEqual([
    "user: old",
    "assistant: ",
    "tool: found",
    "assistant: answer",
    "user: new",
  ]);
  expect(home.server.refusals).toEqual([]);
});

test("a removed file leaves the history, and no file of the user's is changed", async () => {
  const skill = "---\r\nname: tidy\r\ndescription: Use it: always\r\n---\r\nPut things back.\r\n";
  const home = await new Home({ "a/system/tidy.md": skill, "a/in/1.txt": "one" }).lead(echo);
  const stamps = () =>
    ["a/system/tidy.md", "a/in/1.txt"].map((name) => [home.read(name), statSync(home.at(name)).mtimeMs]);
  const before = stamps();
  await home.outputs(1);
  expect(said(home.chats[0])[0]).toBe("system: ## Skill: tidy\nUse it: always\n\nPut things back.");
  expect(stamps()).toEqual(before);
  rmSync(home.at("a/in/1.txt"));
  await home.run();
  expect(said(home.chats[1]).slice(1)).toEqual(["assistant: re one", "user: go"]);
});

test("an input folder that is removed, or moved away, and made again is still watched", async () => {
  const home = await new Home().lead(echo);
  rmSync(home.at("a/in"), { recursive: true });
  await sleep(100);
  home.write("a/in/1.txt", "one");
  await home.outputs(1);
  renameSync(home.at("a/in"), home.at("a/done"));
  home.write("a/in/2.txt", "two");
  await home.outputs(2);
  home.write("a/in/3.txt", "three");
  expect(await home.outputs(3)).toEqual(["re one", "re two", "re three"]);
});

test("tokens and reasoning go to stream_output, and only the answer to the output", async () => {
  const home = await new Home().lead(
    { reasoning: "Hmm. ", text: "Yes." },
    { a: { stream_output: "a/live" } },
  );
  await home.run();
  expect([home.texts("a/live"), home.texts("a/out")]).toEqual([["Hmm. Yes."], ["Yes."]]);
  expect(home.names("a/out")).toEqual(home.names("a/live"));
});

test("agents that share an output folder never take one name", async () => {
  const agents = Object.fromEntries([..."abcdef"].map((name) => [name, { inputs: ["in"], output: "out" }]));
  const home = await new Home().lead(echo, agents);
  home.write("in/1.txt", "one");
  expect(await home.outputs(6, "out")).toEqual(Array(6).fill("re one"));
});

test.each([
  ["its own output", { a: { inputs: ["a/in", "a/out"], max_cycle_turns: 3 } }],
  ["a link", { a: { inputs: ["a/in", "link/out"], max_cycle_turns: 3 } }],
  ["another agent", { a: { inputs: ["a/in", "b/out"], max_cycle_turns: 3 }, b: { inputs: ["a/out"] } }],
])("a cycle through %s stops at its budget, says so, and new input starts it again", async (_, agents) => {
  const home = new Home({ "a/.keep": "" });
  symlinkSync("a", home.at("link"));
  await home.lead({ text: "more" }, agents);
  home.write("a/in/1.txt", "one");
  await home.logs(/a: A cycle of folders has stopped here: its budget of 3 turns/);
  expect(home.texts("a/out")).toHaveLength(3);
  home.write("a/in/2.txt", "two");
  await home.outputs(6);
  await home.becomes({ state: "idle", pending: 0, problem: expect.stringContaining("max_cycle_turns") });
  expect(home.texts("a/out")).toHaveLength(6);
});

test("an unanswered file that is removed is no longer counted", async () => {
  const home = await new Home({ "a/in/1.txt": "one" }).lead({ http: { status: 401, body: "No." } });
  await home.becomes({ state: "failed", pending: 1, problem: expect.stringContaining("api_key") });
  rmSync(home.at("a/in/1.txt"));
  await home.becomes({ pending: 0 });
});

test("the stream_output of a graph has its answer, and no draft that its gate blocks", async () => {
  const home = await new Home(GUARDED_FILES).lead(echo, { a: { ...GUARDED, stream_output: "a/live" } });
  await home.run();
  expect([home.texts("a/live"), home.texts("a/out")]).toEqual([["Blocked."], ["Blocked."]]);
});

test("an agent may be a graph", async () => {
  const graph = "graph: 1\nnodes:\n  loud: { type: output, value: '{{ input.task }}!' }\n";
  const home = await new Home({ "loud.graph.yaml": graph }).lead(echo, {
    a: { model: undefined, graph: "loud" },
  });
  home.write("a/in/1.txt", "one");
  expect(await home.outputs(1)).toEqual(["one!"]);
});
