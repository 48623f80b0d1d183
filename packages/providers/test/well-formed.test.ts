import type { Attachment, Message, ToolCall } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { ask, failure, PROTOCOLS, QUESTION, served, WEATHER } from "./calls.ts";

function round(content: string, calls: Partial<ToolCall>[], attachments?: Attachment[]): Message[] {
  const toolCalls = calls.map((call) => ({ id: "a", name: "weather", args: {}, ...call }));
  const results = toolCalls.map(({ id, name }) => ({
    role: "tool" as const,
    callId: id,
    name,
    content,
    attachments,
  }));
  return [{ role: "assistant", content: "", toolCalls }, ...results];
}

const untyped = (name: string): Attachment => ({ mediaType: "image/*", url: `https://files.test/${name}` });

describe.each(["openai", "anthropic"] as const)("%s", (name) => {
  test("is sent no half of a character, and all else as it is", async () => {
    const { provider, sent } = await served(name);
    await ask(provider, { messages: [QUESTION, ...round("\ud83d 😀 \\ud83d \\\ude00", [{}])] });
    expect(JSON.stringify(sent())).toContain(JSON.stringify("\ufffd 😀 \\ud83d \\\ufffd"));
  });

  test("takes the calls that other vendors wrote", async () => {
    const { provider, server } = await served(name);
    const long = "x".repeat(80);
    const odd = [
      { id: `${long}1` },
      { id: `${long}2` },
      { id: "" },
      { id: "fn.weather:0", name: "fn.weather" },
    ];
    const repeated = round("Dry.", [{ id: "call_4" }, { id: "call_4" }]);
    await ask(provider, {
      tools: [WEATHER],
      messages: [QUESTION, ...round("", odd), ...repeated, ...repeated],
    });
    expect(server.refusals).toEqual([]);
  });

  test("is sent a URL as a PDF once it has refused it as an image", async () => {
    const { provider, server, sent } = await served(name);
    const messages: Message[] = [{ ...QUESTION, role: "user", attachments: [untyped("photo")] }];
    await ask(provider, { messages: [...messages] });
    messages.push({ role: "user", content: "And this?", attachments: [untyped("paper")] });
    for (const _ of [1, 2]) await ask(provider, { messages: [...messages] });
    expect(server.refusals).toHaveLength(1);
    expect(JSON.stringify(sent())).toMatch(/image.*photo.*(document|input_file).*paper/);
  });

  test("is told of a tool's file that it refuses, and keeps the earlier ones", async () => {
    const { provider, server, sent } = await served(name);
    const png = (file: string): Attachment[] => [{ ...untyped(file), mediaType: "image/png" }];
    const messages = [QUESTION, ...round("", [{}], png("photo")), ...round("", [{ id: "b" }], png("paper"))];
    for (const _ of [1, 2]) await ask(provider, { messages });
    expect(server.refusals).toHaveLength(1);
    expect(JSON.stringify(sent())).toMatch(/photo.*image\/png\) is left out/);
  });

  test("fails on a file that the graph attaches and it refuses", async () => {
    const { provider, server } = await served(name);
    const attachments = [{ ...untyped("paper"), mediaType: "image/png" }];
    const error = await failure(
      ask(provider, { messages: [{ role: "user", content: "Look.", attachments }] }),
    );
    expect([error.code, server.requests.length]).toEqual(["bad-request", 1]);
  });
});

test("anthropic gets an image under its real type, even in a failed result, and no empty one", async () => {
  const { provider, server, sent } = await served("anthropic");
  const images = ["/9j/4AAQ", ""].map((data) => ({ mediaType: "image/png", data }));
  const [call, result] = round("Crashed.", [{}], images) as [Message, Message & { role: "tool" }];
  await ask(provider, { messages: [QUESTION, call, { ...result, isError: true }] });
  expect(server.refusals).toEqual([]);
  expect(sent().messages[2].content[0].content).toMatchObject([
    { source: { media_type: "image/jpeg" } },
    { text: expect.stringMatching(/^Crashed.\n.*left out/) },
  ]);
});

test("openai gets as much of a huge result as it takes", async () => {
  const { provider, sent } = await served("openai");
  await ask(provider, { messages: [QUESTION, ...round("a".repeat(11e6), [{}])] });
  expect(sent().input.at(-1).output.slice(-60)).toMatch(/^a+\n\[The rest is left out/);
});

test("a server that takes no PDF by URL is not sent one in place of an image", async () => {
  const http = { status: 400, body: { error: { message: "Failed to load image" } } };
  const { provider, server } = await served("openai-compatible", [{ http }, { text: "I see nothing." }]);
  await failure(
    ask(provider, { messages: [{ role: "user", content: "Look.", attachments: [untyped("paper")] }] }),
  );
  expect(server.requests).toHaveLength(1);
});

describe.each(PROTOCOLS)("%s", (name) => {
  test.each([true, false])(
    "gets draft 4's bounds as numbers, and no null keyword (open: %s)",
    async (open) => {
      const { provider, sent } = await served(name);
      const amount = {
        type: "number",
        minimum: 3,
        exclusiveMinimum: true,
        maximum: 9,
        exclusiveMaximum: false,
      };
      const properties = { amount, note: { type: "string", format: null, description: null } };
      const input = { type: "object", properties, required: ["amount", "note"], additionalProperties: open };
      await ask(provider, { tools: [{ ...WEATHER, input }] });
      // A bound that the vendor does not enforce is in a description.
      const tools = JSON.stringify(sent().tools).replaceAll("\\", "");
      expect(tools).toContain('"exclusiveMinimum":3');
      expect(tools).toContain('"maximum":9');
      expect(tools).not.toMatch(/"minimum"|exclusiveMaximum|null/);
    },
  );
});
