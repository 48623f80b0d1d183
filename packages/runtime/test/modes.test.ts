import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, onTestModel, provider } from "./support.ts";

const reply = {
  type: "agent",
  prompt: "After {{ memory.said }}.",
  history: "chat",
  remember: { key: "said", append: true },
};
const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
const chat = graph({ reply }, { ...onTestModel, state });

test.each([{ mock: { reply: "scripted" } }, { dryRun: true }])(
  "a runtime with %j leaves a real run alone",
  async (options) => {
    const [store, model] = [memoryStore(), provider(["real"])];
    const dying = createRuntime({ store, providers: [provider(() => new Promise(() => {}))] });
    const onEvent = ({ event }) => event === "model_call" && dying.close();
    await dying.run(chat, "go", { id: "r", onEvent }).catch(() => {});
    const { length } = store.events("r");

    const other = createRuntime({ store, providers: [model], ...options });
    expect(await other.takeUp("r")).toBeUndefined();
    await expect(other.resume("r")).rejects.toMatchObject({ code: "invalid-call", message: /is a real run/ });
    expect(store.events("r")).toHaveLength(length);
    expect((await createRuntime({ store, providers: [model] }).takeUp("r")).output).toBe("real");
  },
);

test("a real run that a mock runtime cancels cleans up for real", async () => {
  const [store, model] = [memoryStore(), provider(["real"])];
  const source = graph(
    { a: { type: "output", pause: "before" } },
    { ...onTestModel, finally: { type: "agent", prompt: "Bye." } },
  );
  const { id } = await createRuntime({ store, providers: [model] }).run(source, "go");
  await createRuntime({ store, providers: [model], mock: { finally: "scripted" } }).cancel(id);
  expect(model.requests).toHaveLength(1);
});

test("mock runs see each other's memory and threads, and real runs do not", async () => {
  const model = provider(["real"]);
  const runtime = createRuntime({ providers: [model] });
  const turn = (options = {}) => runtime.run(chat, "go", { thread: "t", namespace: "n", ...options });
  const said = ({ state }) => state.chat.map(({ content }) => content);
  const real = await turn();
  await turn({ mock: { reply: "one" } });
  expect(said(await turn({ mock: { reply: "two" } }))).toEqual(
    ["After .", "one", 'After ["one"].', "two"].map((text) =>
      expect.stringMatching(text.replace(/\W+/g, "\\W*")),
    ),
  );
  expect(said(await turn()).join()).not.toMatch(/one|two/);
  expect((await runtime.list({ namespace: "n" })).map(({ namespace }) => namespace)).toEqual([
    "n",
    "n",
    "n",
    "n",
  ]);
  expect(real.ok).toBe(true);
  expect(await runtime.prune({ namespace: "n" })).toHaveLength(4);
});

test("a mock fork of a real run remembers nothing for real runs", async () => {
  const store = memoryStore();
  const { id } = await createRuntime({ store, providers: [provider(["real"])] }).run(chat, "go");
  expect(
    (await createRuntime({ store, mock: { reply: "scripted" } }).fork(id, { from: "reply" })).output,
  ).toBe("scripted");
  expect(store.memory("default", "test").writes).toMatchObject([{ key: "said", value: "real" }]);
});

test("a run's own script stays when a runtime with another resumes it", async () => {
  const runtime = createRuntime({ mock: { reply: "the runtime's" } });
  const { id } = await runtime.run(graph({ reply: { ...reply, pause: "before" } }, { state }), "go", {
    mock: { reply: "its own" },
  });
  expect((await runtime.resume(id)).output).toBe("its own");
});
