import { getEventListeners } from "node:events";
import { ProviderError } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { ask, failure, freePort, KEY, PROTOCOLS, providerAt, request, served } from "./calls.ts";
import { chatChunk } from "./strict/chat.ts";
import { blockEvents } from "./strict/messages.ts";

const AGAIN = { retryable: true, unbilled: true };
const LOST = { retryable: true, unbilled: false };
const REFUSED = { retryable: false, unbilled: true };
const CUT = { code: "stream-cut", retryable: false, unbilled: false };

const BEGUN = {
  openai: [{ type: "response.output_text.delta", delta: "H" }],
  anthropic: [blockEvents(0, { type: "text", text: "H" })[0]],
  "openai-compatible": [chatChunk({ content: "H" })],
};

describe.each(PROTOCOLS)("%s", (name) => {
  test.each([
    [429, { type: "rate_limit_error" }, "rate-limited", AGAIN],
    [529, { type: "overloaded_error" }, "overloaded", AGAIN],
    [503, {}, "overloaded", AGAIN],
    [500, {}, "server-error", AGAIN],
    [522, {}, "server-error", AGAIN],
    [408, {}, "server-error", LOST],
    [502, {}, "server-error", LOST],
    [504, {}, "server-error", LOST],
    [524, {}, "server-error", LOST],
    [429, { type: "insufficient_quota", code: "anything" }, "quota-spent", REFUSED],
    [429, { details: { error_code: "enforced_spend_limit_reached" } }, "quota-spent", REFUSED],
    [429, { details: { error_code: "contract_spend_limit_reached" } }, "quota-spent", REFUSED],
    [400, { message: "You have reached your specified API usage limits." }, "quota-spent", REFUSED],
    [402, { type: "billing_error" }, "quota-spent", REFUSED],
    [401, {}, "auth-failed", REFUSED],
    [403, {}, "auth-failed", REFUSED],
    [404, {}, "model-not-found", REFUSED],
    [400, { code: "context_length_exceeded" }, "context-too-long", REFUSED],
    [400, { message: "prompt is too long: 300000 tokens" }, "context-too-long", REFUSED],
    [413, { code: "rate_limit_exceeded" }, "bad-request", REFUSED],
    [400, { code: "tool_use_failed" }, "bad-tool-call", { retryable: false, unbilled: false }],
  ])("reads %i %j as %s, after one request", async (status, fields, code, flags) => {
    const body = { type: "error", error: { message: "No.", ...fields } };
    const { provider, server } = await served(name, { http: { status, body } });
    const error = await failure(ask(provider));
    expect(error).toBeInstanceOf(ProviderError);
    expect(error).toMatchObject({ code, ...flags });
    expect(server.requests).toHaveLength(1);
  });

  test.each<[Record<string, string>, object]>([
    [{ "retry-after-ms": "250", "retry-after": "9" }, { retryAfterMs: 250 }],
    [{ "retry-after": "120" }, { retryAfterMs: 120_000 }],
    [{ "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, { retryAfterMs: 0 }],
    [{ "retry-after": "soon" }, { retryAfterMs: undefined, retryable: true }],
    [{ "x-should-retry": "false" }, REFUSED],
  ])("reads the headers %j", async (headers, expected) => {
    const { provider } = await served(name, { http: { status: 429, headers } });
    expect(await failure(ask(provider))).toMatchObject(expected);
  });

  test("quotes a proxy's error page briefly", async () => {
    const { provider } = await served(name, {
      http: {
        status: 502,
        body: `<!DOCTYPE html><style>${"p{}".repeat(900)}</style><h1>Bad gateway</h1>\n${"x".repeat(9000)}`,
      },
    });
    const { message } = await failure(ask(provider));
    expect(message).toContain("(HTTP 502: Bad gateway x");
    expect(message.length).toBeLessThan(800);
  });

  test.each([401, 403, 400])("keeps secrets out of the message of a %i", async (status) => {
    const message = `Wrong key ${KEY}, or sk-proj-ab****wxyz, through gateway-secret`;
    const headers = { "x-gateway": "gateway-secret" };
    const { provider } = await served(name, { http: { status, body: { error: { message } } } }, { headers });
    const error = await failure(ask(provider));
    expect(error.message).toContain(`HTTP ${status}`);
    expect(error.stack).not.toMatch(/test-key|wxyz|gateway-secret/);
  });

  test("does not repeat a key that cannot be a header", async () => {
    const { provider } = await served(name);
    const error = await failure(ask(provider, { apiKey: "first-half\nsecond-half" }));
    expect(error).toMatchObject({ code: "request-not-sent", ...REFUSED });
    expect(error.message).not.toContain("half");
  });

  test("may be sent again when nothing listens", async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    const error = await failure(ask(providerAt(name, url)));
    expect(error).toMatchObject({ code: "connection-failed", ...AGAIN });
    expect(error.message).toMatch(new RegExp(`${name}/test-model at ${url}(/v1)? \\(ECONNREFUSED\\)`));
  });

  test.each([
    [{ code: "UND_ERR_CONNECT_TIMEOUT", message: "Connect Timeout Error" }, AGAIN],
    [{ code: "ETIMEDOUT", errors: [{ code: "ETIMEDOUT", syscall: "connect" }] }, AGAIN],
    [{ code: "ENOTFOUND" }, AGAIN],
    [{ code: "DEPTH_ZERO_SELF_SIGNED_CERT" }, AGAIN],
    [{ code: "ETIMEDOUT", syscall: "read", message: "read timed out" }, LOST],
    [{ code: "ECONNRESET", syscall: "read" }, LOST],
  ])("tells whether a request that failed with %j was sent", async (fields, flags) => {
    const cause = Object.assign(new Error(), fields);
    const fetch = () => Promise.reject(new TypeError("fetch failed", { cause }));
    const error = await failure(ask((await served(name, undefined, { fetch })).provider));
    expect(error).toMatchObject({ code: "connection-failed", ...flags });
    expect(error.message).toContain(fields.code);
  });

  test("counts a request whose connection drops before any answer as billed", async () => {
    const { provider } = await served(name, { cut: "request" });
    expect(await failure(ask(provider))).toMatchObject({ code: "connection-failed", ...LOST });
  });

  test.each(["end", "socket"] as const)("never finishes a stream that is cut by its %s", async (cut) => {
    const { provider } = await served(name, { text: "Half an ans", cut });
    expect(await failure(ask(provider))).toMatchObject(CUT);
  });

  test("counts a response that began and said nothing as cut", async () => {
    const { provider } = await served(name, { events: [], cut: "socket" });
    expect(await failure(ask(provider))).toMatchObject({ ...CUT, ...LOST });
  });

  test.each(["<html><title>Welcome</title>", { status: "Welcome" }])(
    "does not take %j for a reply",
    async (body) => {
      const { provider } = await served(name, { http: { status: 200, body } });
      const error = await failure(ask(provider));
      expect(error).toMatchObject({ ...CUT, code: "bad-response" });
      expect(error.message).toMatch(/Check the base URL.*Welcome/);
    },
  );

  test("closes the connection and throws when aborted mid-stream", async () => {
    const { provider, server } = await served(name, { events: BEGUN[name], cut: "hang" });
    const controller = new AbortController();
    const chunks = provider.stream(request(), controller)[Symbol.asyncIterator]();
    await chunks.next();
    const waiting = chunks.next();
    const reason = new Error("Cancelled.");
    setTimeout(() => controller.abort(reason), 20);
    await expect(waiting).rejects.toBe(reason);
    await server.requests[0]?.closed;
  });

  test("closes the connection and throws when aborted before the response", async () => {
    const controller = new AbortController();
    const { provider, server } = await served(name, () => new Promise(() => controller.abort()));
    await expect(ask(provider, {}, controller.signal)).rejects.toMatchObject({ name: "AbortError" });
    await server.requests[0]?.closed;
    await expect(ask(provider, {}, controller.signal)).rejects.toMatchObject({ name: "AbortError" });
    expect(server.requests).toHaveLength(1);
  });

  test("closes the connection and leaves no listener when its reader stops", async () => {
    const { provider, server } = await served(name, { text: "Hello", cut: "hang" });
    const { signal } = new AbortController();
    for await (const _ of provider.stream(request(), { signal })) break;
    const closed = vi.fn();
    server.requests[0]?.closed.then(closed);
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 5000);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

const overloaded = { type: "error", error: { type: "overloaded_error", message: "Busy" } };
const failed = (code: string) => ({ type: "response.failed", response: { error: { code, message: "No" } } });
const callBegun = chatChunk({ tool_calls: [{ index: 0, id: "a", function: { name: "weather" } }] });

test.each([
  ["anthropic", [overloaded], { code: "overloaded", ...AGAIN }],
  ["anthropic", [blockEvents(0, { type: "tool_use" })[0], overloaded], CUT],
  [
    "anthropic",
    [{ type: "message_delta", delta: { stop_reason: "model_context_window_exceeded" } }],
    { code: "context-too-long", retryable: false, unbilled: false },
  ],
  ["openai", [failed("context_length_exceeded")], { code: "context-too-long", ...REFUSED }],
  ["openai", [failed("rate_limit_exceeded")], { code: "rate-limited", ...AGAIN }],
  ["openai", [failed("invalid_prompt")], { code: "bad-request", ...REFUSED }],
  ["openai", [{ type: "error", code: "server_error", message: "No" }], { code: "server-error", ...LOST }],
  ["openai", [{ type: "error", error: { type: "insufficient_quota" } }], { code: "quota-spent", ...REFUSED }],
  ["openai", [{ type: "response.output_item.added" }, failed("server_error")], CUT],
  ["openai-compatible", [{ error: { code: 400, message: "No" } }], { code: "bad-request", ...REFUSED }],
  ["openai-compatible", [callBegun, { error: "Out of memory" }], CUT],
  [
    "groq",
    [chatChunk({ content: "Hi" }), { ...chatChunk({}, "stop"), x_groq: { error: "over_capacity" } }],
    CUT,
  ],
  ["groq", [chatChunk({ content: "Hi" }), { error: { code: "tool_use_failed" } }], { code: "bad-tool-call" }],
] as const)("%s handles an error inside a 200 stream (%#)", async (name, events, expected) => {
  const { provider } = await served(name, { events: [...events] });
  expect(await failure(ask(provider))).toMatchObject(expected);
});

test.each([{ object: "error", message: "Bad field" }, { detail: "Bad field" }, { error: "Bad field" }])(
  "a compatible server's own error shape %j is quoted",
  async (body) => {
    const { provider } = await served("openai-compatible", { http: { status: 422, body } });
    expect((await failure(ask(provider))).message).toContain("(HTTP 422: Bad field)");
  },
);
