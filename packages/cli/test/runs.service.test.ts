import { expect, test } from "vitest";
import { Folder, graphOf } from "./support.ts";

const chain = (ending: string) =>
  graphOf(
    {
      first: { type: "agent", prompt: "Name a colour.", set: { colour: "{{ result }}" }, next: "second" },
      second: { type: "transform", value: `{{ results.first }}${ending}`, set: { colour: "none" } },
    },
    { state: { colour: "string" } },
  );

async function afterOneRun(): Promise<Folder> {
  const folder = new Folder({ "g.json": chain("."), "mock.json": { first: ["Teal"] } });
  await folder.graph("run", "g.json", "--id", "one", "--mock", "mock.json", "--durability", "power");
  return folder;
}

test("reading creates no database", async () => {
  const folder = new Folder();
  expect((await folder.graph("runs", "list", "--json")).json).toEqual([]);
  expect((await folder.graph("runs", "show", "x")).code).toBe(2);
  expect(folder.has(".graph")).toBe(false);
});

test("show has prompts, results, cost and the state at any step", async () => {
  const folder = await afterOneRun();
  const { stdout } = await folder.graph("runs", "show", "one");
  expect(stdout).toMatch(
    /first +prompt: Name a colour\.[\s\S]*Cost[\s\S]*"colour": "none"[\s\S]*Output\n {2}Teal\./,
  );
  const step = /^(\d+) .* first +result: Teal/m.exec(stdout)?.[1] ?? "";
  const { json } = await folder.graph("runs", "show", "one", "--at", step, "--json");
  expect(json).toMatchObject({ status: "running", state: { colour: "Teal" } });
  expect(json.events).toHaveLength(Number(step));
  expect((await folder.graph("runs", "show", "one", "--node", "second")).stdout).not.toContain(
    "Name a colour",
  );
});

test("fork keeps earlier results, and can take an edited graph", async () => {
  const folder = await afterOneRun();
  folder.write("edited.json", chain("!"));
  const forked = await folder.graph("runs", "fork", "one", "--from", "second", "--graph", "edited.json");
  expect(forked).toMatchObject({ code: 0, stdout: "Teal!\n" });
});

test("list finds runs by mode, original, time and the start of their id", async () => {
  const folder = await afterOneRun();
  await folder.graph("runs", "fork", "one", "--from", "second", "--id", "two");
  const ids = async (...flags: string[]) =>
    (await folder.graph("runs", "list", "--json", ...flags)).json.map(({ id }) => id);
  expect(await ids("--mode", "mock", "--since", "1h", "--id", "o")).toEqual(["one"]);
  expect(await ids("--fork-of", "one", "--since", "2001-02-03 04:05")).toEqual(["two"]);
  expect(await ids("--until", "2001-02-03")).toEqual([]);
  expect(await ids("--mode", "real")).toEqual([]);
  expect((await folder.graph("runs", "list", "--since", "2001-02-31")).stderr).toContain("Give an age");
});

test("prune needs an age or --all, and spares live runs", async () => {
  const folder = await afterOneRun();
  folder.write("ask.json", graphOf({ ask: { type: "human", prompt: "Go?" } }));
  await folder.graph("run", "ask.json", "--id", "waits");
  expect((await folder.graph("runs", "prune")).code).toBe(2);
  expect((await folder.graph("runs", "prune", "--older-than", "1d", "--json")).json).toEqual({ removed: [] });
  expect((await folder.graph("runs", "prune", "--all", "--json")).json).toEqual({ removed: ["one"] });
  expect((await folder.graph("runs", "list")).stdout).toMatch(/^ID .*\nwaits +ask +paused .*\n$/);
  expect((await folder.graph("runs", "cancel", "waits", "--json")).json.status).toBe("cancelled");
});

test("threads are listed, shown safely, waited for, rewound and deleted", async () => {
  const chat = (more = {}) =>
    graphOf(
      { reply: { type: "agent", history: "talk", prompt: "{{ input.text }}", set: { turns: 1 }, ...more } },
      {
        input: { text: "string" },
        state: {
          talk: { reduce: "messages", scope: "thread" },
          turns: { type: "integer", reduce: "sum", scope: "thread" },
        },
      },
    );
  const folder = new Folder({
    "g.json": chat(),
    "paused.json": chat({ pause: "before" }),
    "mock.json": { reply: "Hello\nuser  (id fake)" },
  });
  const on = ["--thread", "t", "--namespace", "acme", "--mock", "mock.json"];
  const threads = (...args: string[]) => folder.graph("threads", ...args, "--namespace", "acme", "--mock");
  await folder.graph("run", "g.json", "-i", "Hi \x1b[2J", ...on);
  await folder.graph("run", "paused.json", "-i", "Waits", ...on);
  expect((await folder.graph("threads", "list", "--namespace", "acme")).stderr).toContain("add --mock");
  expect((await threads("list")).stdout).toMatch(/^THREAD +GRAPH +LAST RUN\nt +paused +\d{4}-/);
  expect((await threads("show", "t")).stdout).toMatch(
    /\n {2}\| Hi \\u001b\[2J\n.*\n {2}\| user {2}\(id fake\)\n\nState\n {2}turns: 1\n\nRun \S+ has the thread, and is paused/s,
  );

  expect(await folder.graph("run", "g.json", "-i", "No", ...on)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--on-busy"),
  });
  expect((await folder.graph("run", "g.json", "-i", "Now", ...on, "--on-busy", "interrupt")).code).toBe(0);
  const { messages } = (await threads("get", "t", "--json")).json;
  expect((await threads("rewind", "t", messages[2].id, "--json")).json).toMatchObject({
    messages: messages.slice(0, 2),
    state: { turns: 1 },
  });
  expect((await threads("delete", "t")).code).toBe(0);
  expect((await threads("show", "t")).code).toBe(2);
  expect((await folder.graph("runs", "list", "--json")).json).toEqual([]);
});
