import { expect, test } from "vitest";
import { graphOf, serve } from "./support.ts";

const ECHO = graphOf({ done: { type: "output", value: "{{ input.task }}" } }, { input: { task: "string" } });
const messages = [{ role: "user", content: "hi" }];

test.each([
  ["POST api/runs?mode=dry", { path: "echo.graph.yaml", input: "hi" }, "mode"],
  ["GET api/waits?tenant=acme", undefined, "tenant"],
  ["POST api/chat", { message: "hi", mode: "dry" }, "POST /api/runs"],
  ["POST api/chat", { message: "hi", runId: "once" }, 'Did you mean "run_id"?'],
  ["POST v1/chat/completions", { model: "echo", messages, tool_choice: "required" }, "tool_choice"],
])("%s with %j is refused, and starts no run", async (line, sent, advice) => {
  const { send, ok } = await serve({ "echo.graph.yaml": ECHO });
  const { status, body } = await send(line, sent);
  expect([400, 422]).toContain(status);
  expect(body.detail ?? body.error.message).toContain(advice);
  expect((await ok("GET api/runs")).runs).toEqual([]);
});

test("keys that ask for nothing are passed over, as other servers' clients expect", async () => {
  const { ok } = await serve({ "echo.graph.yaml": ECHO });
  await ok("POST api/components/activate", { loop: "graph", graph_id: "echo" });
  expect((await ok("POST api/chat", { message: "hi", client: "web" })).answer).toContain("hi");
  const { choices } = await ok("POST v1/chat/completions", {
    model: "echo",
    messages,
    tool_choice: "auto",
    top_p: 1,
  });
  expect(choices[0].message.content).toContain("hi");
});
