import { otel } from "@graph/plugin-otel";
import { createRuntime, memoryStore } from "@graph/runtime";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { calls, graph, latch, provider, tool, untilAborted } from "../../../packages/runtime/test/support.ts";

const PRICED = {
  models: { m: { provider: "test", model: "big/one", price: { input: 1000, output: 2000 } } },
  defaults: { model: "m" },
};
const AGENT = graph(
  { write: { type: "agent", system: "Be brief, secret.", prompt: "{{ input.task }}", tools: "look" } },
  { ...PRICED, tools: { look: {} } },
);
const agentParts = () => ({
  providers: [provider([calls(["look", { q: "secret query" }]), "secret reply"])],
  tools: [tool("look", () => "secret result")],
});

function traced(options, captureContent = false) {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const listener = otel({ tracerProvider, captureContent });
  const spans = () => exporter.getFinishedSpans();
  const below = (parent) =>
    spans()
      .filter((span) => span.parentSpanContext?.spanId === parent?.spanContext().spanId)
      .flatMap((span) => [span.name, ...below(span).map((line) => `  ${line}`)]);
  return {
    runtime: createRuntime({ ...options, listeners: [listener] }),
    listener,
    spans,
    tree: () => below(undefined),
    named: (name) => spans().filter((span) => span.name === name),
  };
}

test("a run, its node, its model calls and its tool are spans, with usage and cost", async () => {
  const { runtime, tree, named } = traced(agentParts());
  const { usage } = await runtime.run(AGENT, "go", { id: "r", thread: "t" });
  expect(tree()).toEqual([
    "invoke_workflow test",
    "  node write",
    "    chat big/one",
    "    execute_tool look",
    "    chat big/one",
  ]);
  expect(named("chat big/one")[0]).toMatchObject({
    kind: SpanKind.CLIENT,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "test",
      "gen_ai.request.model": "big/one",
      "gen_ai.conversation.id": "t",
      "gen_ai.usage.input_tokens": 10,
      "gen_ai.usage.output_tokens": 5,
      "gen_ai.response.finish_reasons": ["tool_calls"],
      "graph.usage.cost": 0.02,
    },
  });
  expect(named("execute_tool look")[0].attributes).toMatchObject({ "gen_ai.tool.call.id": "c0_0" });
  expect(named("invoke_workflow test")[0].attributes).toMatchObject({
    "graph.run.id": "r",
    "graph.status": "ok",
    "graph.usage.model_calls": 2,
    "graph.usage.cost": usage.cost,
  });
});

test("a mock's call names no vendor, and costs nothing", async () => {
  const { runtime, named } = traced({ ...agentParts(), mock: { write: "Scripted." } });
  await runtime.run(AGENT, "go");
  expect(named("chat mock")[0].attributes).toMatchObject({
    "gen_ai.provider.name": "mock",
    "graph.usage.cost": 0,
  });
});

test("content, and the text of errors, are there only on request", async () => {
  const failing = graph({ work: { type: "code" } });
  const handlers = { work: () => Promise.reject(new Error("secret fault")) };
  const [plain, full] = [false, true].map((capture) => traced({ ...agentParts(), handlers }, capture));
  for (const { runtime } of [plain, full])
    for (const source of [AGENT, failing]) await runtime.run(source, "secret input");
  const shown = plain.spans().map(({ attributes, events, status }) => [attributes, events, status]);
  expect(JSON.stringify(shown)).not.toContain("secret");
  expect(plain.named("node work")[0]).toMatchObject({
    status: { code: SpanStatusCode.ERROR },
    attributes: { "error.type": "node-failed" },
  });

  expect(full.named("node work")[0].status.message).toContain("secret fault");
  const { attributes } = full.named("chat big/one")[1];
  expect(JSON.parse(attributes["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "secret input" }] },
    {
      role: "assistant",
      parts: [{ type: "tool_call", id: "c0_0", name: "look", arguments: { q: "secret query" } }],
    },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c0_0", response: "secret result" }] },
  ]);
  expect(attributes["gen_ai.system_instructions"]).toContain("Be brief");
  expect(attributes["gen_ai.output.messages"]).toContain("secret reply");
});

test("a map's items and a child's nodes nest, and each try has a span", async () => {
  let made = 0;
  const { runtime, tree, named } = traced({
    handlers: { flaky: () => made++ || Promise.reject(new Error("Once.")) },
  });
  const nodes = {
    all: {
      type: "map",
      over: [1, 2],
      each: { type: "graph", nodes: { inner: { type: "transform", value: 1 } } },
      next: "flaky",
    },
    flaky: { type: "code", retry: { count: 1, delay: 0.001 } },
  };
  await runtime.run(graph(nodes), "go");
  const item = ["    node all/each", "      node all/each/inner"];
  expect(tree()).toEqual([
    "invoke_workflow test",
    "  node all",
    ...item,
    ...item,
    "  node flaky",
    "  node flaky",
  ]);
  expect(named("node flaky").map(({ attributes }) => attributes["graph.status"])).toEqual(["failed", "ok"]);
});

test("a resume in another runtime goes on in the same trace, with a link", async () => {
  const store = memoryStore();
  const source = { ...AGENT, tools: { look: { approve: true } } };
  const parts = agentParts();
  const [before, after] = [0, 1].map(() => traced({ ...parts, store }));
  await before.runtime.run(source, "go", { id: "r" });
  await after.runtime.resume("r", { answer: "approve" });
  const [first, second] = [before, after].map(({ named }) => named("invoke_workflow test")[0]);
  expect([first.attributes["graph.status"], second.attributes["graph.status"]]).toEqual(["paused", "ok"]);
  expect(second.links.map(({ context }) => context.spanId)).toEqual([first.spanContext().spanId]);
  expect(after.spans().map((span) => [span.name, span.spanContext().traceId])).toEqual(
    ["execute_tool look", "chat big/one", "node write", "invoke_workflow test"].map((name) => [
      name,
      first.spanContext().traceId,
    ]),
  );
});

test.each([
  ["cancelled", ({ runtime }) => runtime.cancel("r"), "aborted"],
  ["interrupted", ({ runtime, listener }) => runtime.close().then(listener.end), "interrupted"],
])("a run that is %s leaves no span open", async (status, stop, inside) => {
  const asked = latch();
  const tracing = traced({
    ...agentParts(),
    providers: [provider((_, signal) => asked.open() ?? untilAborted(signal))],
  });
  const running = tracing.runtime.run(AGENT, "go", { id: "r" }).catch(() => {});
  await asked.opened;
  await Promise.all([stop(tracing), running]);
  expect(tracing.spans().map(({ attributes }) => attributes["graph.status"])).toEqual([
    inside,
    inside,
    status,
  ]);
});

test("a wait for a signal shows where it begins and where it ends, without the data", async () => {
  const { runtime, named } = traced({});
  await runtime.run(graph({ pay: { type: "receive", signal: "paid" } }), "go", { id: "r" });
  await runtime.send("r", "paid", "secret data");
  await runtime.resume("r");
  const spans = named("node pay").map(({ attributes, events }) => ({ attributes, events }));
  expect(spans).toMatchObject([
    {
      attributes: { "graph.signal.name": "paid", "graph.status": "paused" },
      events: [{ name: "receiving" }],
    },
    { attributes: { "graph.status": "ok" }, events: [{ name: "signal" }] },
  ]);
  expect(JSON.stringify(spans)).not.toContain("secret");
});

test("a call that generates is no chat, and has what it was billed by", async () => {
  const generate = async () => ({ bytes: new Uint8Array(8), mediaType: "audio/pcm" });
  const { runtime, named } = traced({ providers: [{ apiVersion: 1, name: "test", generate }] });
  const models = { m: { model: "test/voice", price: { per_character: 0.5 } } };
  await runtime.run(
    graph({ say: { type: "generate", make: "speech", prompt: "Hi", model: "m" } }, { models }),
    "go",
  );
  expect(named("generate_content voice")[0].attributes).toMatchObject({
    "gen_ai.output.type": "speech",
    "graph.usage.characters": 2,
    "graph.usage.cost": 1,
  });
});
