import type { ModelChunk, Provider } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { ask, failure, isSignOfLife, PROTOCOLS, providerAt, request, WEATHER } from "./calls.ts";
import { chat } from "./strict/chat.ts";
import { messages } from "./strict/messages.ts";
import type { Reply, Wire } from "./strict/protocol.ts";
import { responses } from "./strict/responses.ts";

type Name = (typeof PROTOCOLS)[number];

const WRITERS = { openai: responses, anthropic: messages, "openai-compatible": chat };
const CALL = { id: "call_1", name: "weather", args: { city: "Oslo" } };

function streamOf(name: Name, reply: Reply): string {
  const body = { model: "test-model", messages: [], stream_options: { include_usage: true } };
  const events = WRITERS[name].events(reply, body).map((event) => `data: ${JSON.stringify(event)}\n\n`);
  return events.join("") + (name === "openai-compatible" ? "data: [DONE]\n\n" : "");
}

/** Answers with the text a byte at a time, and then ends the body as told. */
function answering(name: Name, text: string, end: "close" | "break" | "never" = "close"): Provider {
  const bytes = [...new TextEncoder().encode(text)];
  const pull = (controller: ReadableStreamDefaultController): void => {
    if (bytes.length > 0) controller.enqueue(Uint8Array.from(bytes.splice(0, 1)));
    else if (end === "close") controller.close();
    else if (end === "break") controller.error(new Error("reset"));
  };
  const headers = { "content-type": "text/event-stream" };
  const fetch = async () => new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers });
  return providerAt(name, "http://127.0.0.1:1", { fetch });
}

const WHOLE: Record<Name, Wire> = {
  openai: {
    status: "completed",
    error: null,
    output: [
      { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm." }] },
      { type: "message", content: [{ type: "output_text", text: "Hi." }] },
      { type: "function_call", call_id: "call_1", name: "weather", arguments: '{"city":"Oslo"}' },
    ],
    usage: { input_tokens: 3, output_tokens: 4 },
  },
  anthropic: {
    content: [
      { type: "thinking", thinking: "Hm.", signature: "s" },
      { type: "text", text: "Hi." },
      { type: "tool_use", id: "call_1", name: "weather", input: { city: "Oslo" } },
    ],
    stop_reason: "tool_use",
    usage: { input_tokens: 3, output_tokens: 4 },
  },
  "openai-compatible": {
    choices: [
      {
        finish_reason: "tool_calls",
        message: {
          content: "Hi.",
          reasoning_content: "Hm.",
          tool_calls: [{ id: "call_1", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
        },
      },
    ],
    usage: { prompt_tokens: 3, completion_tokens: 4 },
  },
};

describe.each(PROTOCOLS)("%s", (name) => {
  const stream = streamOf(name, { text: "Grüß 😀" });

  test.each([
    ["split inside characters", stream, "close"],
    [
      "with CRLF, a byte order mark and comments",
      `\uFEFF: hi\n\n${stream}`.replaceAll("\n", "\r\n"),
      "close",
    ],
    ["without its last blank line", stream.trimEnd(), "close"],
    ["whose connection breaks after the last event", stream, "break"],
    ["whose connection stays open after the last event", stream, "never"],
  ] as const)("reads a stream %s", async (_, text, end) => {
    expect(await ask(answering(name, text, end))).toMatchObject({
      text: "Grüß 😀",
      finish: { reason: "stop", usage: { outputTokens: 5 } },
    });
  });

  test("reads a reply that was not streamed", async () => {
    expect(await ask(answering(name, `\n${JSON.stringify(WHOLE[name], null, 1)}`))).toMatchObject({
      text: "Hi.",
      reasoning: "Hm.",
      calls: [CALL],
      finish: { reason: "tool_calls", usage: { inputTokens: 3, outputTokens: 4 } },
    });
  });

  test.each([
    '{"error": {"code": 503, "message": "Busy now"}}',
    '[{"error": {"code": 503, "message": "Busy now"}}]',
    ': wait\n\n{\n "error": {\n  "code": 503,\n  "message": "Busy now"\n }\n}\n',
    'error: {"code": 503, "message": "Busy now"}\n\ndata: [DONE]\n\n',
    'event: error\ndata: {"code": 503, "message": "Busy now"}\n\n',
  ])("finds the error in a 200 that holds %j", async (text) => {
    const { code, message } = await failure(ask(answering(name, text)));
    expect(code).toBe("overloaded");
    expect(message).toContain("Busy now");
  });
});

test.each(["openai", "anthropic"] as const)(
  "%s gives signs of life for a call's arguments, and none for keep-alives",
  async (name) => {
    const signs = async (text: string): Promise<number> => {
      const chunks: ModelChunk[] = [];
      const stream = answering(name, text).stream(request({ tools: [WEATHER] }), new AbortController());
      for await (const chunk of stream) chunks.push(chunk);
      return chunks.filter(isSignOfLife).length;
    };
    const stream = streamOf(name, { toolCalls: [CALL] });
    const keepAlives = '\n\n: ping\n\nevent: ping\ndata: {"type":"ping"}\n\ndata: {"type":"keepalive"}\n\n';
    expect(await signs(stream)).toBeGreaterThanOrEqual(2);
    expect(await signs(stream.replaceAll("\n\n", keepAlives))).toBe(await signs(stream));
  },
);
