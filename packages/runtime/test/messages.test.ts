import { assertOk, createRuntime } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { prose, sent, smallModel } from "./small-model.ts";
import { calls, folder, graph, onTestModel, tool } from "./support.ts";

const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
const refund = tool("refund", () => ({ reference: "REF-77" }));
const talk = (keys = {}, rest = {}) =>
  graph(
    { a: { type: "agent", prompt: "{{ input.task }}", history: "chat", tools: ["refund"], ...keys } },
    { ...onTestModel, state, tools: { refund: {} }, ...rest },
  );
const refunds = (request) =>
  request.messages.at(-1).content === "Refund." ? calls(["refund", { order: 5 }]) : "Done.";

function thread(model, tools = [refund]) {
  const runtime = createRuntime({ providers: [model], tools });
  return async (task, keys = {}, rest = {}) =>
    assertOk(await runtime.run(talk(keys, rest), task, { thread: "t" }));
}

describe("tool calls", () => {
  test("are kept in the answer's message, and sent again as they were made", async () => {
    const model = smallModel(1e6, refunds);
    const say = thread(model);
    expect((await say("Refund.")).state).toEqual({
      chat: [
        { role: "user", content: "Refund." },
        {
          role: "assistant",
          content: "Done.",
          steps: [{ calls: [{ tool: "refund", args: { order: 5 }, result: { reference: "REF-77" } }] }],
        },
      ],
    });
    await say("Which reference?", { keep_last: 1 });
    const [before, after] = model.requests.slice(-2).map(({ messages }) => messages);
    expect(after).toEqual([
      ...before,
      { role: "assistant", content: "Done." },
      { role: "user", content: "Which reference?" },
    ]);
  });

  test("are told as text to an agent without the tool", async () => {
    const model = smallModel(1e6, refunds);
    const say = thread(model);
    await say("Refund.");
    await say("Which reference?", { tools: [] });
    expect(
      model.requests
        .at(-1)
        .messages.map(({ role }) => role)
        .join(),
    ).toBe("user,assistant,user,assistant,user");
    expect(sent(model.requests.at(-1))).toContain("REF-77");
  });

  test("are not disturbed by a branch that adds to the history meanwhile", async () => {
    const model = smallModel(1e6, refunds);
    const runtime = createRuntime({ providers: [model], tools: [refund] });
    const source = talk({}, { tools: { refund: { approve: true } } });
    const { id, waiting } = await runtime.run(source, "Refund.");
    assertOk(await runtime.resume(id, { answers: { [waiting[0].id]: "approve" }, set: { chat: "Later." } }));
    expect(sent(model.requests[1])).not.toContain("Later.");
  });
});

describe("what a vendor attached", () => {
  const thinks = (request, n) => {
    const reply = refunds(request);
    const chunks = [{ type: "opaque", data: `signed ${n}` }];
    return reply.calls ? { ...reply, chunks } : { chunks: [...chunks, { type: "text", text: reply }] };
  };
  const returned = ({ requests }) => sent(requests.at(-1)).match(/signed \d+/g) ?? [];

  test.each([
    ["the same request", {}, true, ["signed 1", "signed 2"]],
    ["another system prompt", { system: "Be brief." }, true, []],
    [
      "another system prompt, where that does not matter",
      { system: "Be brief." },
      false,
      ["signed 1", "signed 2"],
    ],
    ["another model", { model: "test/other" }, false, []],
  ])("on a later turn with %s", async (_, keys, binds, expected) => {
    const model = Object.assign(smallModel(1e6, thinks), { bindsOpaque: () => binds });
    const say = thread(model);
    expect(JSON.stringify((await say("Refund.")).state)).not.toContain("signed");
    await say("Thanks.", keys);
    expect(returned(model)).toEqual(expected);
  });

  test("does not go to another model under the same alias", async () => {
    const model = Object.assign(smallModel(1e6, thinks), { bindsOpaque: () => false });
    const say = thread(model);
    for (const name of ["one", "two"])
      await say("Refund.", { model: "m" }, { models: { m: `test/${name}` } });
    expect(returned(model)).toEqual(["signed 3"]);
  });

  test("goes back only after the very prefix that it was signed for, while turns give way", async () => {
    const prefixOf = (request, upTo?) => JSON.stringify([request.system, request.messages.slice(0, upTo)]);
    const signed = new Map();
    let count = 0;
    const model = smallModel(4000, (request, n) => {
      for (const [at, { parts }] of request.messages.entries())
        if (parts && ++count) expect(prefixOf(request, at)).toBe(signed.get(parts[0].data));
      signed.set(n, prefixOf(request));
      const chunks = [{ type: "opaque", data: n }];
      return n % 10
        ? { ...calls(["refund", { n }]), chunks }
        : { chunks: [...chunks, { type: "text", text: "Done." }] };
    });
    const say = thread(model, [tool("refund", ({ n }) => prose(900, n))]);
    for (let turn = 0; turn < 6; turn++)
      await say("Go.", { model: "m" }, { models: { m: { provider: "test", model: "m", context: 4000 } } });
    expect(model.summaries.length).toBeGreaterThan(0);
    expect(count).toBeGreaterThan(60);
  });
});

describe("messages from elsewhere", () => {
  const PNG = "iVBORw0KGgo=";
  const png = { mediaType: "image/png", data: PNG };
  const pdf = { mediaType: "application/pdf", data: "JVBERi0x", name: "a.pdf" };

  async function send(messages, keys = {}) {
    const model = smallModel(1e6, () => "ok");
    const nodes = {
      load: { type: "transform", value: 1, set: { chat: "{{ input.messages }}" }, next: "a" },
      a: { type: "agent", history: "chat", tools: ["refund"], ...keys },
    };
    const source = graph(nodes, {
      ...onTestModel,
      state,
      tools: { refund: {} },
      input: { messages: "array" },
    });
    const result = await createRuntime({ providers: [model], tools: [refund] }).run(source, { messages });
    return { ...result, ...model.requests[0] };
  }

  test.each([
    [{ type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } }, png],
    [
      { type: "input_image", image_url: "https://example.com/a.png" },
      { mediaType: "image/png", url: "https://example.com/a.png" },
    ],
    [
      { type: "input_audio", input_audio: { data: "UklGRg==", format: "wav" } },
      { mediaType: "audio/wav", data: "UklGRg==" },
    ],
    [{ type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,JVBERi0x" } }, pdf],
    [{ type: "image", image: PNG }, png],
    [{ type: "image", base64: PNG, mime_type: "image/png" }, png],
    [{ type: "binary", data: PNG, mimeType: "image/png" }, png],
    [{ type: "file", data: "JVBERi0x", mediaType: "application/pdf", filename: "a.pdf" }, pdf],
    [{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }, png],
    [
      { type: "document", source: { type: "url", url: "https://example.com/7" } },
      { mediaType: "application/pdf", url: "https://example.com/7" },
    ],
  ])("%j is an attachment", async (part, attachment) => {
    const { messages } = await send([{ role: "user", content: [{ type: "text", text: "See." }, part] }]);
    expect(messages).toEqual([{ role: "user", content: "See.", attachments: [attachment] }]);
  });

  test("a file of text is text, and a list that is not of parts stays JSON", async () => {
    const file = {
      type: "file",
      mediaType: "text/plain",
      filename: "a.txt",
      url: `data:text/plain;base64,${Buffer.from("né").toString("base64")}`,
    };
    const { messages, system } = await send([
      { role: "developer", content: [{ type: "text", text: "Be brief." }] },
      { role: "user", content: [{ type: "bug", id: 1 }] },
      { role: "user", parts: [file] },
    ]);
    expect(system).toBe("Be brief.");
    expect(messages.map(({ content }) => content)).toEqual(['[{"type":"bug","id":1}]', "## a.txt\n\nné"]);
  });

  test.each([
    [{ type: "image", image: "./secret.png" }, /cannot name a file/],
    [{ type: "image_url", image_url: { url: "file:///etc/hostname" } }, /cannot name a file/],
    [{ type: "file", file: { file_id: "file-1" } }, /cannot be named by an id/],
    [{ type: "file", data: "AAAA" }, /needs a "mediaType"/],
    [{ type: "video_url" }, /no known type/],
    [{ type: "text" }, /needs a "text"/],
  ])("%j is refused with its place, unless it has been answered", async (part, problem) => {
    const message = { role: "user", content: [{ type: "text", text: "See." }, part] };
    const { error } = await send(["Hello.", message]);
    expect(error).toMatchObject({ code: "invalid-message", message: expect.stringMatching(problem) });
    expect(error.message).toContain(`state.chat[1] has a part (number 2, "${part.type}")`);
    expect((await send([message, { role: "assistant", content: "Yes." }, "And?"])).status).toBe("ok");
  });

  const call = { toolCallId: "c1", toolName: "refund", input: { order: 5 } };
  test.each([
    [
      "OpenAI",
      [
        {
          role: "assistant",
          tool_calls: [
            { id: "c1", type: "function", function: { name: "refund", arguments: '{"order":5}' } },
          ],
        },
        { role: "tool", tool_call_id: "c1", content: "REF-77" },
      ],
    ],
    [
      "Anthropic",
      [
        {
          role: "assistant",
          content: [
            { type: "thinking", thinking: "Hm." },
            { type: "tool_use", id: "c1", name: "refund", input: { order: 5 } },
          ],
        },
        {
          role: "user",
          content: [{ type: "tool_result", tool_use_id: "c1", content: [{ type: "text", text: "REF-77" }] }],
        },
      ],
    ],
    [
      "the AI SDK",
      [
        { role: "assistant", content: [{ type: "tool-call", ...call }] },
        {
          role: "tool",
          content: [{ type: "tool-result", toolCallId: "c1", output: { type: "text", value: "REF-77" } }],
        },
      ],
    ],
    [
      "useChat",
      [
        {
          role: "assistant",
          parts: [
            { type: "step-start" },
            { type: "tool-refund", toolCallId: "c1", input: { order: 5 }, output: "REF-77" },
          ],
        },
      ],
    ],
  ])("a call and its result as %s writes them", async (_, made) => {
    const { messages } = await send(["Old.", "Refund.", ...made, "And?"], { keep_last: 1 });
    expect(messages).toEqual([
      { role: "user", content: "Refund." },
      { role: "assistant", content: "", toolCalls: [{ id: "c1", name: "refund", args: { order: 5 } }] },
      { role: "tool", callId: "c1", name: "refund", content: "REF-77" },
      { role: "user", content: "And?" },
    ]);
  });

  test("a call with no result, a result with no call and an id that is used twice are mended", async () => {
    const asks = { role: "assistant", content: [{ type: "tool-call", ...call }] };
    const { status, messages } = await send([
      "Go.",
      asks,
      { role: "tool", tool_call_id: "c9", content: "REF-9" },
      asks,
      "And?",
    ]);
    expect(status).toBe("ok");
    expect(messages.map(({ role }) => role).join()).toBe("user,assistant,tool,user,assistant,tool,user");
    expect(messages[3].content).toContain("REF-9");
  });
});

test("a prompt's attachment is there for later turns, and one that every turn has is sent once", async () => {
  const path = folder({ "a.png": "a", "logo.png": "logo" });
  const model = smallModel(1e6, () => "ok");
  const say = thread(model);
  await say("See.", { attach: [path("a.png"), path("logo.png")] });
  const { state } = await say("And?", { attach: path("logo.png") });
  const names = ({ attachments = [] }) => attachments.map(({ name }) => name);
  expect(model.requests[1].messages.map(names)).toEqual([["a.png"], [], ["logo.png"]]);
  expect(state.chat[0]).toEqual({ role: "user", content: "See." });
});

test("the items of a map that share a history do not get each other's attachments", async () => {
  const path = folder({ "a.png": "a", "b.png": "b" });
  const model = smallModel(1e6, () => "ok");
  const each = { type: "agent", prompt: "See {{ item }}.", attach: "{{ item }}", history: "chat" };
  const nodes = {
    all: { type: "map", over: [path("a.png"), path("b.png")], each, next: "a" },
    a: { type: "agent", prompt: "And?", history: "chat" },
  };
  assertOk(await createRuntime({ providers: [model] }).run(graph(nodes, { ...onTestModel, state }), "x"));
  const { messages } = model.requests.at(-1);
  expect(messages).toHaveLength(5);
  expect(messages[0].attachments?.[0].name).not.toBe("b.png");
});
