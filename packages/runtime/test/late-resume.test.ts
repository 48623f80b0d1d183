import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder, graph } from "./support.ts";

function turns(state, set, options = {}) {
  const source = graph(
    { before: { type: "transform", value: 0, set, next: "work" }, work: { type: "code", set } },
    { input: { n: "number" }, state },
  );
  const path = folder({
    "g.graph.json": source,
    "join.mjs": "export const join = (all, one) => `${all}${one}`;",
  });
  let isDown = true;
  const work = (_, { input }) => (isDown && input.n === 1 ? Promise.reject(new Error("Down.")) : 0);
  const runtime = createRuntime({ handlers: { work }, ...options });
  return {
    runtime,
    turn: (n) => runtime.run(path("g.graph.json"), { n }, { id: `turn-${n}`, thread: "t" }),
    mend() {
      isDown = false;
    },
  };
}

test("a failed turn that is resumed puts its writes after those of later turns", async () => {
  const kept = (type, reduce, rest = {}) => ({ type, reduce, scope: "thread", ...rest });
  const state = {
    total: kept("number", "sum"),
    log: kept("array", "append"),
    cart: kept("object", "merge"),
    text: kept("string", "./join.mjs#join", { default: "" }),
  };
  const n = "{{ input.n }}";
  const { runtime, turn, mend } = turns(state, { total: n, log: n, cart: { last: n }, text: n });
  await turn(2);
  expect((await turn(1)).status).toBe("failed");
  await turn(3);
  expect((await runtime.resume("turn-1")).status).toBe("failed");
  await turn(4);
  mend();
  const expected = { total: 20, log: [2, 2, 3, 3, 4, 4, 1, 1], cart: { last: 1 }, text: "22334411" };
  expect((await runtime.resume("turn-1")).state).toEqual(expected);
  expect((await runtime.get("turn-1")).state).toEqual(expected);
  expect((await turn(5)).state).toMatchObject({
    total: 30,
    log: [...expected.log, 5, 5],
    text: "2233441155",
  });
});

test("it is refused if a later turn has replaced a field, and the thread stays as it is", async () => {
  const state = { count: { type: "number", default: 0, scope: "thread" } };
  const { runtime, turn, mend } = turns(state, { count: "{{ state.count + input.n }}" });
  await turn(1);
  await turn(10);
  mend();
  await expect(runtime.resume("turn-1")).rejects.toMatchObject({
    code: "thread-moved",
    message: expect.stringContaining('"count"'),
  });
  expect((await turn(100)).state.count).toBe(220);
});

test("a turn that ends between the resume's read and its write is not lost", async () => {
  const store = memoryStore();
  const { runtime, turn, mend } = turns(
    { total: { type: "number", reduce: "sum", scope: "thread" } },
    { total: "{{ input.n }}" },
    { store },
  );
  await turn(1);
  mend();
  const inbox = store.inbox.bind(store);
  store.inbox = async (id, after) => {
    store.inbox = inbox;
    await turn(10);
    return inbox(id, after);
  };
  await expect(runtime.resume("turn-1")).rejects.toMatchObject({ code: "thread-busy" });
  expect((await runtime.resume("turn-1")).state.total).toBe(22);
});
