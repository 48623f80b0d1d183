import { renameSync, writeFileSync } from "node:fs";
import { createRuntime, load, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder } from "./support.ts";

const bot = {
  graph: 1,
  nodes: {
    seen: { type: "transform", value: "{{ memory.all }}", next: "keep" },
    keep: {
      type: "transform",
      value: "{{ input.task }}",
      remember: { key: "all", append: true },
      next: "end",
    },
    end: { type: "output", value: "{{ results.seen }}" },
  },
};
const [HR, PUBLIC] = ["hr/bot.graph.json", "public/bot.graph.json"];

function project(files) {
  const path = folder(files);
  const runtime = createRuntime({ store: memoryStore({ keep: 3000 }) });
  const tell = async (file, text) => (await runtime.run(path(file), text)).output;
  /** As a plan of version 1 did: under the name alone. */
  async function tellAsBefore(file, text) {
    const { plan, ...graph } = await load(path(file));
    await runtime.run({ ...graph, plan: { ...plan, version: 1, isNamedByFile: undefined } }, text);
  }
  return { path, runtime, tell, tellAsBefore };
}

test("files of one name in two folders have a memory each, and one that states the name has a third", async () => {
  const { runtime, tell } = project({
    [HR]: bot,
    [PUBLIC]: bot,
    "named.graph.json": { ...bot, name: "bot" },
  });
  await tell("named.graph.json", "stated");
  await runtime.prune();
  expect([await tell(HR, "salaries"), await tell(PUBLIC, "hours")]).toEqual([null, null]);
  expect([await tell(HR, "x"), await tell(PUBLIC, "x")]).toEqual([["salaries"], ["hours"]]);
  expect(await tell("named.graph.json", "x")).toEqual(["stated"]);
});

test("so have two children of one run, which share theirs with runs of their own", async () => {
  const child = (file, rest) => ({ type: "graph", file: `./${file}`, ...rest });
  const nodes = {
    hr: child(HR, { with: { task: "salaries" }, next: "open" }),
    open: child(PUBLIC, { with: { task: "hours" } }),
  };
  const { tell } = project({ [HR]: bot, [PUBLIC]: bot, "both.graph.json": { graph: 1, nodes } });
  expect(await tell("both.graph.json", "go")).toBe(null);
  expect(await tell(HR, "x")).toEqual(["salaries"]);
});

test("files that state one name share a memory", async () => {
  const { tell } = project({ [HR]: { ...bot, name: "one" }, [PUBLIC]: { ...bot, name: "one" } });
  await tell(HR, "shared");
  expect(await tell(PUBLIC, "x")).toEqual(["shared"]);
});

test("a file that states its name and runs once can move with its memory", async () => {
  const { path, tell } = project({ [HR]: bot });
  await tell(HR, "one");
  writeFileSync(path(HR), JSON.stringify({ ...bot, name: "bot" }));
  await tell(HR, "two");
  renameSync(path("hr"), path("people"));
  expect(await tell("people/bot.graph.json", "x")).toEqual(["one", "two"]);
});

test("of a memory that two files used to share, each gets what it wrote, once", async () => {
  const { tell, tellAsBefore } = project({ [HR]: bot, [PUBLIC]: bot, "new/bot.graph.json": bot });
  for (const [file, text] of [
    [HR, "salaries"],
    [PUBLIC, "hours"],
    [HR, "leave"],
  ])
    await tellAsBefore(file, text);
  expect(await tell("new/bot.graph.json", "x")).toBe(null);
  expect(await tell(PUBLIC, "x")).toEqual(["hours"]);
  await Promise.all([tell(HR, "a"), tell(HR, "b")]);
  expect((await tell(HR, "x")).toSorted()).toEqual(["a", "b", "leave", "salaries"]);
});

test("and still does after many runs of other graphs", async () => {
  const { runtime, path, tell, tellAsBefore } = project({
    [HR]: bot,
    [PUBLIC]: bot,
    "other.graph.json": { graph: 1, nodes: { a: { type: "output" } } },
  });
  await tellAsBefore(HR, "salaries");
  const other = await load(path("other.graph.json"));
  for (let count = 0; count < 2100; count++) await runtime.run(other, "x");
  expect([await tell(PUBLIC, "x"), await tell(HR, "x")]).toEqual([null, ["salaries"]]);
});

test("and still does if the project has moved since", async () => {
  const { path, tell, tellAsBefore } = project({ [`old/${HR}`]: bot, [`old/${PUBLIC}`]: bot });
  await tellAsBefore(`old/${HR}`, "salaries");
  await tellAsBefore(`old/${PUBLIC}`, "hours");
  renameSync(path("old"), path("new"));
  expect([await tell(`new/${PUBLIC}`, "x"), await tell(`new/${HR}`, "x")]).toEqual([["hours"], ["salaries"]]);
});

test("a fork of an earlier run writes where its file's memory is now", async () => {
  const { runtime, tell, tellAsBefore } = project({ [HR]: bot });
  await tellAsBefore(HR, "one");
  const [{ id }] = await runtime.list();
  await tell(HR, "two");
  await runtime.fork(id, { from: "keep" });
  expect(await tell(HR, "x")).toEqual(["one", "two", "one"]);
});

test("a graph that was compiled without its folder leaves its memory to its file", async () => {
  const { path, runtime, tell } = project({ [HR]: bot });
  const { plan } = await load(path(HR));
  await runtime.run({ plan: { ...plan, version: 1, isNamedByFile: undefined } }, "compiled");
  expect(await tell(HR, "x")).toEqual(["compiled"]);
});
