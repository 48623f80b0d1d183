import { assertOk, createRuntime, load } from "@graph/runtime";
import { expect, test } from "vitest";
import { graph, onTestModel, tool } from "./support.ts";

// Each thread is given more than a state field can hold.

const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
const filler = (turn: number, size: number) => String(turn).padEnd(size, "A");

async function talk(turns: number, { keys = {}, run = () => "ok", chunks = (_) => [] }) {
  let last = { messages: [] };
  let turn = 0;
  const model = {
    apiVersion: 1,
    name: "test",
    bindsOpaque: () => false,
    async *stream(request) {
      last = request;
      const isAsked = request.messages.at(-1).role === "user";
      yield* chunks(turn);
      yield isAsked
        ? { type: "tool_call", id: `c${turn}`, name: "look", args: {} }
        : { type: "text", text: "Seen." };
      yield { type: "finish", reason: isAsked ? "tool_calls" : "stop" };
    },
  };
  const a = { type: "agent", prompt: "Look.", history: "chat", tools: ["look"], keep_last: 1, ...keys };
  const source = await load(graph({ a }, { ...onTestModel, state, tools: { look: { max_chars: 1e6 } } }));
  const runtime = createRuntime({
    providers: [model],
    tools: [tool("look", (_, context) => run(turn, context))],
  });
  while (turn++ < turns)
    assertOk(await runtime.run(source, keys.attach ? filler(turn, 4e6) : "x", { thread: "t" }));
  return last.messages;
}

test("long results do not end a thread", async () => {
  const messages = await talk(70, { run: (turn) => filler(turn, 500_000) });
  expect(messages[2].content).toMatch(/^69A/);
});

test("nor do a prompt's attachments, and the latest are kept", async () => {
  const [question] = await talk(10, { keys: { attach: "data:image/png;base64,{{ input.task }}" } });
  expect(question.attachments[0].data.slice(0, 2)).toBe("9A");
});

test("nor do a tool's", async () => {
  const run = (turn, { show }) => show("Here.", [{ mediaType: "image/png", data: filler(turn, 4e6) }]);
  expect((await talk(10, { run }))[2].attachments[0].data.slice(0, 2)).toBe("9A");
});

test("nor does what a vendor attaches", async () => {
  const messages = await talk(10, { chunks: (turn) => [{ type: "opaque", data: filler(turn, 2e6) }] });
  expect(messages[1].parts[0].data.slice(0, 2)).toBe("9A");
});
