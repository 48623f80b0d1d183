import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { expect, test } from "vitest";
import { plainServer } from "./plain-server.ts";
import { graph } from "./support.ts";

const refusal = (message) => ({ error: { code: -32000, message } });

/** Calls a tool, and once more if that fails. */
async function callOn(intercept, server = {}, generation = "2025") {
  const { url, seen } = await plainServer({ generation, intercept });
  const errors = [];
  const look = { type: "tool", tool: "shop.look" };
  const nodes = { first: { ...look, on_failure: { next: "second" } }, second: look };
  const onEvent = ({ event, error }) => event === "tool_result" && error && errors.push(error.message);
  const source = graph("caller", nodes, { tools: { shop: { mcp: { url, ...server } } } });
  const { error } = await run(source, {}, { toolSources: [mcp()], onEvent });
  return { ...seen, errors, error };
}

const afterListing = ({ method }) => method === "tools/call" || method === "ping";

test.each([
  ["400 and a reason", ({ send }) => send(refusal("Bad Request: No valid session ID provided"), 400)],
  ["400 and a new id each time", ({ send }) => send(refusal(`No session (${crypto.randomUUID()})`), 400)],
  ["400 alone", ({ response }) => response.writeHead(400).end()],
  ["400 and the method", ({ send, method }) => send(refusal(`No session for ${method}`), 400)],
  ["400 and a request's name", ({ send, method }) => send(refusal(`No session (req_1${method[0]})`), 400)],
  ["200 and an error", ({ send }) => send(refusal("Session not found"))],
  ["401", ({ response }) => response.writeHead(401).end("Session not found")],
  ["404", ({ response }) => response.writeHead(404).end()],
])("a session that is lost with %s is begun again", async (_, refuse) => {
  const result = await callOn((got) => got.session === "s1" && afterListing(got) && refuse(got));
  expect(result).toMatchObject({ calls: ["look"], sessions: 2, errors: [] });
});

test("a server that loses every session is given up on", async () => {
  const result = await callOn((got) => afterListing(got) && got.send(refusal("No session"), 400));
  expect(result).toMatchObject({ sessions: 4, error: { code: "tool-failed" } });
});

test.each([
  ["in a session that lives on", 400, "2025"],
  ["in a session that lives on", 404, "2025"],
  ["in a session that lives on", 500, "2025"],
  ["where there is no session", 404, "2026"],
])("a call that fails %s with %i is not repeated", async (_, status, generation) => {
  let made = 0;
  const fail = ({ method, response }) =>
    method === "tools/call" && ++made && response.writeHead(status).end("The payment session failed.");
  const { errors } = await callOn(fail, {}, generation);
  expect([made, errors.length]).toEqual([2, 2]);
});

test("a call that takes its session down is not repeated, and the next has a new one", async () => {
  const result = await callOn(({ method, session, send }) => {
    if (session !== "s1" || !afterListing({ method })) return false;
    return send(refusal(method === "ping" ? "No valid session" : "Paid, and then the session broke"), 400);
  });
  expect(result).toMatchObject({ calls: ["look"], sessions: 2, errors: [expect.stringContaining("Paid")] });
});

const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

test.each(["2025", "2026"])("a call of %s whose stream breaks fails without waiting", async (generation) => {
  const breaking = ({ method, response }) =>
    method === "tools/call" && (openStream(response).write(": wait\n\n", () => response.destroy()) || true);
  const { errors } = await callOn(breaking, { timeout: "1h" }, generation);
  expect(errors).toEqual(Array(2).fill(expect.stringContaining("may have been carried out")));
});

test.each(["tools/list", "tools/call"])(
  "keep-alives in answer to %s do not put off the timeout",
  async (stalled) => {
    const stall = ({ method, response }) => {
      if (method !== stalled) return false;
      openStream(response);
      const timer = setInterval(() => response.write(": wait\n\n"), 20);
      return response.on("close", () => clearInterval(timer));
    };
    expect((await callOn(stall, { timeout: 0.4 })).error.code).toBe("timeout");
  },
);

test("a handshake whose last step is never answered times out", async () => {
  const { error } = await callOn(({ method }) => method === "notifications/initialized", { timeout: 0.4 });
  expect(error.code).toBe("timeout");
});
