import { createRuntime, memoryStore, run } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph } from "./support.ts";

const ID = "1234567890123456789";

test("a command's output is refused if it would lose digits", async () => {
  const printing = (id) =>
    run(graph({ c: { type: "command", command: ["echo", `{"id": ${id}}`], output: { id: "any" } } }), "go");
  expect((await printing(ID)).error).toMatchObject({
    code: "invalid-output",
    message: expect.stringContaining(`${ID} at "id" has more digits`),
  });
  expect((await printing(`"${ID}"`)).output).toEqual({ id: ID });
  expect((await printing("1e21")).output).toEqual({ id: 1e21 });
});

const SETTING = graph(
  {
    a: {
      type: "transform",
      value: 1,
      set: { n: "{{ int(input.task) }}", m: "{{ size(input.task) * 999999999999999 }}" },
    },
  },
  { state: { n: "number", m: "number" } },
);

test("a journal of version 1 replays with the number that its run wrote", async () => {
  const store = memoryStore();
  const events = store.events.bind(store);
  const runtime = createRuntime({ store });
  await runtime.run(SETTING, "1", { id: "r" });
  store.events = async (id) => {
    const [start, ...rest] = await events(id);
    return [{ ...start, version: 1, input: { task: ID } }, ...rest];
  };
  expect(await runtime.get("r")).toMatchObject({
    status: "ok",
    state: { n: Number(ID), m: 19 * 999999999999999 },
  });
});

test("a new run does not write one", async () => {
  expect((await run(SETTING, ID)).error?.message).toContain("has more digits than a number can hold");
  expect((await run(SETTING, "00000000001")).error?.message).toContain("is 10999999999999989, which");
});

test.each([
  ["integer", "failed"],
  ["number", "ok"],
])("a sum of type %s that passes 2^53 is %s", async (type, status) => {
  const state = { total: { type, reduce: "sum", default: Number.MAX_SAFE_INTEGER - 1 } };
  const add = (n) => run(graph({ a: { type: "transform", value: 0, set: { total: n } } }, { state }), "go");
  expect([(await add(1)).status, (await add(4)).status]).toEqual(["ok", status]);
});
