import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { assertOk, createRuntime, type Provider, type Runtime } from "@graph/runtime";
import { expect, test } from "vitest";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { appending, CHAT, graphOf } from "./graphs.ts";
import { stuckAt, Worker } from "./processes/worker.ts";

/** Closing moves the log into the file, so the file is then all that there is. */
async function bytesAfter(use: (runtime: Runtime) => Promise<unknown>, path = freshPath()): Promise<number> {
  const runtime = createRuntime({
    store: openStore(path),
    handlers: { a: ({ value }) => value },
    mock: { reply: "y".repeat(512) },
  });
  await use(runtime);
  await runtime.close();
  return statSync(path).size;
}

/** Text that does not repeat, since the store compresses what does. */
const messagesOf = (count: number, size: number): string[] =>
  Array.from({ length: count }, (_, seed) =>
    createHash("shake256", { outputLength: size }).update(String(seed)).digest("base64").slice(0, size),
  );

const gateLoop = (writer: string): string => `
state: { conversation_so_far: { type: [string], reduce: append } }
nodes:
  write_the_next_message_to_the_customer:
    ${writer}
    set: { conversation_so_far: "{{ result }}" }
    next: decide_whether_the_conversation_is_over
  decide_whether_the_conversation_is_over:
    type: gate
    rules: [{ if: size(state.conversation_so_far) >= 2000, choice: finish }]
    default: write_another_message
    max_visits: 2000
    on_exhausted: finish
    next: { write_another_message: write_the_next_message_to_the_customer, finish: [] }`;

const WRITERS = {
  code: "type: code",
  agent:
    'type: agent\n    model: test/model\n    prompt: "Write message {{ visit }} about {{ input.task }}."',
};

// At 1,000 bytes a plain table fills its pages, and at 1,024 it does not.
test.for([
  ["code", 1000],
  ["code", 1024],
  ["agent", 1000],
] as const)(
  "2,000 messages from %s, of %i bytes, take at most 1.5 times a plain table",
  async ([writer, size], { annotate }) => {
    const [plain, path] = [freshPath(), freshPath()];
    const messages = messagesOf(2000, size);
    withConnection(plain, (connection) => {
      connection.exec("CREATE TABLE messages (id INTEGER PRIMARY KEY, text TEXT); BEGIN");
      const insert = connection.prepare("INSERT INTO messages (text) VALUES (?)");
      for (const message of messages) insert.run(message);
      connection.exec("COMMIT");
    });
    let written = 0;
    const next = (): string => messages[written++] as string;
    const model: Provider = {
      apiVersion: 1,
      name: "test",
      async *stream() {
        yield { type: "text", text: next() };
        yield { type: "finish", reason: "stop", usage: { inputTokens: 20, outputTokens: 700 } };
      },
    };
    const handlers = { write_the_next_message_to_the_customer: next };
    const runtime = createRuntime({ store: openStore(path), providers: [model], handlers });
    const { id } = assertOk(await runtime.run(await graphOf(gateLoop(WRITERS[writer])), "an order"));
    expect((await runtime.get(id)).state.conversation_so_far).toEqual(messages);
    await runtime.close();
    const ratio = statSync(path).size / statSync(plain).size;
    await annotate(`${ratio.toFixed(2)} times the plain table`);
    expect(ratio).toBeLessThanOrEqual(1.5);
  },
);

test("twice the steps take at most 2.2 times the bytes, with a kill halfway", async ({ annotate }) => {
  async function bytesOf(steps: number): Promise<number> {
    const path = freshPath();
    await (await stuckAt(path, await graphOf(appending(steps, 1024)), `r a ${steps / 2} `)).kill();
    const worker = await Worker.on(path);
    expect((await worker.call("resume", "r")).state.log).toHaveLength(steps);
    // Before compression, which would hide a text that is stored again and again.
    return JSON.stringify(await worker.call("events", "r")).length;
  }
  const ratio = (await bytesOf(1000)) / (await bytesOf(500));
  await annotate(`${ratio.toFixed(2)} times`);
  expect(ratio).toBeLessThanOrEqual(2.2);
});

test("a thread of 500 turns takes at most 2.2 times the bytes of 250", async ({ annotate }) => {
  const path = freshPath();
  const graph = await graphOf(CHAT);
  const questions = messagesOf(500, 512);
  const bytesAt = (turns: number): Promise<number> =>
    bytesAfter(async (runtime) => {
      const turn = () => runtime.run(graph, questions.pop(), { thread: "t" });
      for (let count = 1; count < 250; count++) await turn();
      expect((await turn()).state.chat).toHaveLength(turns * 2);
    }, path);
  const [half, whole] = [await bytesAt(250), await bytesAt(500)];
  await annotate(`${whole} bytes, ${(whole / half).toFixed(2)} times`);
  expect(whole / half).toBeLessThanOrEqual(2.2);
});

test("new runs use the space of those that were pruned", async () => {
  const path = freshPath();
  const graph = await graphOf(appending(500, 1024));
  const runAndPrune = async (runtime: Runtime): Promise<void> => {
    const { id } = assertOk(await runtime.run(graph, "go"));
    expect(await runtime.prune()).toEqual([id]);
  };
  const first = await bytesAfter(runAndPrune, path);
  await bytesAfter(runAndPrune, path);
  expect(await bytesAfter(runAndPrune, path)).toBe(first);
});
