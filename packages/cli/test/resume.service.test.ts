import { expect, test } from "vitest";
import { commandsIn, Folder, graphOf } from "./support.ts";

const ask = { type: "human", prompt: "Go?", next: { yes: [], no: [] } };
const refusal = (code: number, words: string) => ({ code, stderr: expect.stringContaining(words) });

test("the printed command answers in a new process, with its quoting, store and mock", async () => {
  const nodes = {
    ask: { ...ask, form: { count: "integer" }, next: { yes: "write", no: [] } },
    write: { type: "agent", prompt: "{{ results.ask.count }}" },
  };
  const folder = new Folder({ "g.json": graphOf(nodes), "my mock.json": { write: ["Written."] } });
  const paused = await folder.graph(
    "run",
    "g.json",
    "--id",
    "-it's $HOME",
    "--store",
    "a b/runs.db",
    "--mock",
    "my mock.json",
  );
  expect(paused).toMatchObject({ code: 3, stdout: "" });
  const [yes = "", no = ""] = commandsIn(paused.stderr);
  expect(await folder.shell(yes)).toMatchObject({ code: 0, stdout: "Written.\n" });
  expect(await folder.shell(no)).toMatchObject(refusal(1, "already-answered"));
  expect([folder.has(".graph"), folder.has("a b/.gitignore")]).toEqual([false, false]);
});

test("a choice needs no field that only another choice uses", async () => {
  const nodes = {
    ask: { ...ask, form: { amount: "number" }, next: { yes: "paid", no: "kept" } },
    paid: { type: "output", value: "{{ previous.amount }}" },
    kept: { type: "output", value: "Kept." },
  };
  const folder = new Folder({ "g.json": graphOf(nodes) });
  const [yes = "", no = ""] = commandsIn((await folder.graph("run", "g.json", "--id", "r")).stderr);
  expect([yes.includes("amount"), no.includes("amount")]).toEqual([true, false]);
  expect(await folder.graph("resume", "r", "--answer", "yes")).toMatchObject(refusal(2, "amount"));
  expect(await folder.shell(no)).toMatchObject({ code: 0, stdout: "Kept.\n" });
});

test("with several waits, each answer must name its own and fit it", async () => {
  const folder = new Folder({ "g.json": graphOf({ a: ask, b: ask }, { start: ["a", "b"] }) });
  const { waiting } = (await folder.graph("run", "g.json", "--thread", "t", "--json")).json;
  const resume = (...args: string[]) => folder.graph("resume", "--thread", "t", ...args);
  expect(await resume("--answer", "yes")).toMatchObject(refusal(2, "ambiguous-answer"));
  expect(await resume("--answer", "a=maybe")).toMatchObject(refusal(2, "must be one of yes, no"));
  expect(await folder.graph("run", "g.json", "--thread", "t")).toMatchObject(refusal(1, "thread-busy"));
  const { json } = await resume(
    "--answer",
    `${waiting[0].id}=yes`,
    "--answer",
    'b={"choice":"no"}',
    "--json",
  );
  expect(json).toMatchObject({ status: "ok", results: { a: { choice: "yes" }, b: { choice: "no" } } });
});

test("--set patches state at a pause, and a changed file is reported", async () => {
  const show = { type: "output", value: "{{ state.name }}", pause: "before" };
  const folder = new Folder({ "g.json": graphOf({ show }, { state: { name: "string" } }) });
  const [command] = commandsIn((await folder.graph("run", "g.json")).stderr);
  folder.write("g.json", graphOf({ show: { type: "output", value: "other" } }));
  const resumed = await folder.shell(`${command} --set 'name="a=b"'`);
  expect(resumed).toMatchObject({ ...refusal(0, "warning graph-changed"), stdout: "a=b\n" });
});

test("a long delay says when to resume, and a resume keeps the mock", async () => {
  const nodes = {
    write: { type: "agent", prompt: "Write.", next: "later" },
    later: { type: "output", delay: "2h" },
  };
  const folder = new Folder({ "g.json": graphOf(nodes), "mock.json": { write: ["x"] } });
  expect(await folder.graph("run", "g.json", "--id", "r", "--mock", "mock.json")).toMatchObject(
    refusal(3, "Z (in "),
  );
  expect(await folder.graph("resume", "r")).toMatchObject(refusal(3, "keeps its mock script"));
  expect(await folder.graph("resume", "r", "--dry-run")).toMatchObject(
    refusal(2, "cannot go on as a dry run"),
  );
});

test("an answer to a run that another process holds is handed over", async () => {
  const busy = {
    type: "command",
    command: ["sh", "-c", "until [ -f go ] || [ ! -f g.json ]; do sleep 0.05; done"],
  };
  const folder = new Folder({ "g.json": graphOf({ ask, busy }, { start: ["ask", "busy"] }) });
  const holder = folder.start("run", "g.json", "--id", "r", "--json");
  await holder.says("ask: waits");
  expect(await folder.graph("resume", "r", "--answer", "yes")).toMatchObject(
    refusal(0, "has taken the answer"),
  );
  folder.write("go", "");
  expect((await holder.ended).json).toMatchObject({ status: "ok", results: { ask: { choice: "yes" } } });
});

test("an unknown run and a broken store get plain errors", async () => {
  const text = "This is no database. ".repeat(100);
  const folder = new Folder({ "bad.db": text });
  expect(await folder.graph("resume", "nobody")).toMatchObject(refusal(2, 'There is no run "nobody"'));
  expect(await folder.graph("resume", "r", "--store", "bad.db")).toMatchObject(refusal(1, "bad.db"));
  expect([folder.has(".graph"), folder.read("bad.db")]).toEqual([false, text]);
});

test("a run that is out of budget names the fork that goes on", async () => {
  const nodes = {
    a: { type: "agent", prompt: "A.", retry: 1, next: "b" },
    b: { type: "agent", prompt: "B." },
  };
  const limited = (max_model_calls: number) => ({ graph: 1, limits: { max_model_calls }, nodes });
  const mock = { a: [{ $error: "Lost." }, "one"], b: "two" };
  const folder = new Folder({ "g.json": limited(2), "more.json": limited(3), "mock.json": mock });
  const { stderr } = await folder.graph(
    "run",
    "g.json",
    "-i",
    "x",
    "--id",
    "r",
    "--mock",
    "mock.json",
    "--cost",
  );
  for (const text of ["the mock script failed", "nothing was spent", "runs fork r --from b --graph FILE"])
    expect(stderr).toContain(text);
  const fork = await folder.graph("runs", "fork", "r", "--from", "b", "--graph", "more.json");
  expect(fork.stdout).toBe("two\n");
});

test("--cost names a call that failed with no usage", async () => {
  const config = { args: ["-e", "console.log('T:Half\\nX:Lost.')"] };
  const models = { m: { command: process.execPath, model: "any", config } };
  const nodes = { a: { type: "agent", model: "m", prompt: "A." } };
  const folder = new Folder({ "g.json": { graph: 1, models, nodes } });
  expect((await folder.graph("run", "g.json", "-i", "x", "--cost")).stderr).toContain(
    "1 call reported no usage",
  );
});
