import { setTimeout as sleep } from "node:timers/promises";
import { graphLooper } from "@graph/formats";
import { createRuntime } from "@graph/runtime";
import { toMermaid } from "@graph/spec";
import { expect, test } from "vitest";
import { byNode, chain, model, play } from "./support.ts";

const template = (id, prompt, more = "") =>
  `  - {id: ${id}, type: transform, op: template, prompt: "${prompt}"${more}}`;
const edges = (text) =>
  text.split(", ").map((edge) => {
    const [from, to, when] = edge.split(" ");
    return `  - {from: ${from}, to: ${to}${when ? `, when: ${when}` : ""}}`;
  });
const graphOf = (nodes, wiring, top = "") =>
  [top, "nodes:", "  - {id: start, type: input}", ...nodes, "edges:", ...edges(wiring), ""].join("\n");
const counter = (visits) =>
  `  - {id: count, type: gate, mode: predicate, join: any, choices: [again, out], on_exhausted: out, max_visits: ${visits}, default: again, rules: [{always: false, choice: out}]}`;
const prompts = ({ events }) => byNode(events, ({ event, text }) => (event === "prompt" ? text : null));

test("a round sees results and state as they were before it, and applies its writes in file order", async () => {
  const write = ", writes_state: log, state_append: true";
  const graph = graphOf(
    [
      `  - {id: slow, prompt: p${write}}`,
      template("quick", "[{{ results.slow }}{{ state.log }}]", write),
      '  - {id: end, type: output, prompt: "{{ state.log.0 }} {{ state.log.1 }}"}',
    ],
    "start quick, start slow, quick end, slow end",
  );
  const { report } = await play(graph, { mock: { slow: [{ $value: "late", $delay_ms: 10 }] } });
  expect(report.output).toBe("late []");
});

test("all takes the oldest message of each edge, so inputs can be older than results", async () => {
  const graph = graphOf(
    [
      counter(2),
      template("tick", "t{{ iteration }}"),
      '  - {id: end, type: output, prompt: "{{ inputs.tick }} {{ results.tick }}"}',
    ],
    "start count, count tick again, tick count, tick end, count end out",
  );
  expect((await play(graph)).report.output).toBe("t1 t2");
});

test("any fires once for each round in which something arrives", async () => {
  const graph = graphOf(
    [
      template("hop", "hop"),
      '  - {id: any, join: any, prompt: "{{ input }}"}',
      template("a", "a"),
      template("b", "b"),
      "  - {id: end, type: output}",
    ],
    "start hop, start any, hop any, any a, a b, b end",
  );
  expect(prompts(await play(graph))).toEqual({ any: ["go", "hop"] });
});

test.each([
  ["count end out, count end again", "again"],
  ["count end again, count end out", "out"],
])("of the edges %s the later counts", async (pair, choice) => {
  const end = '  - {id: end, type: output, prompt: "{{ data.count.choice }}"}';
  const { report } = await play(graphOf([counter(1), end], `start count, count count again, ${pair}`));
  expect(report.output).toBe(choice);
});

test("a stall names what ran and what waits, and the trace says what was dropped", async () => {
  const graph = graphOf(
    [template("sort", "left", ", label_from: text"), "  - {id: end, type: output}"],
    "start sort, sort end Left, start end",
  );
  const { report } = await play(graph);
  expect(report.error).toContain("These ran: start, sort. end still waiting on sort");
  expect(report.trace.slice(-3)).toMatchObject([
    { kind: "dropped", node: "sort", label: "left" },
    { kind: "error" },
    { kind: "run_end", ok: false, steps: 2 },
  ]);
});

test("max_seconds stops a call in progress", async () => {
  const graph = chain(["id: a, prompt: p"], "limits: {max_seconds: 0.05}");
  const { result } = await play(graph, { mock: { a: [{ $delay_ms: 60_000 }] } });
  expect(result.error.message).toContain("max_seconds");
});

test("max_parallel limits model calls, and is at least 1", async () => {
  let [open, most] = [0, 0];
  const { providers } = model(async () => {
    most = Math.max(most, ++open);
    await sleep(5);
    return String(--open);
  });
  const nodes = ["  - {id: a, prompt: p}", "  - {id: b, prompt: p}", "  - {id: end, type: output}"];
  const { report } = await play(
    graphOf(nodes, "start a, start b, a end, b end", "limits: {max_parallel: 0}"),
    { providers },
  );
  expect([report.ok, most]).toEqual([true, 1]);
});

test("a mock's entries are read as graph_looper reads them", async () => {
  const schema = "output_schema: {type: object}";
  const ids = ["object", "text", "list", "wrapped", "broken", "empty", "single"];
  const nodes = ids.map((id) => `id: ${id}, prompt: p${/wrapped|broken/.test(id) ? `, ${schema}` : ""}`);
  const mock = {
    object: [{ é: [1, null] }],
    text: ['{"a": 1}'],
    list: [[true, "a"]],
    wrapped: [7],
    broken: ["{"],
    empty: [],
    single: "whole",
    stranger: [],
  };
  const { results } = (await play(chain(nodes), { mock })).report;
  expect(ids.map((id) => [results[id].text, results[id].data])).toEqual([
    ['{"é": [1, null]}', { é: [1, null] }],
    ['{"a": 1}', undefined],
    ["[True, 'a']", undefined],
    ["7", { value: 7 }],
    ["{", undefined],
    ["[mock:empty]", undefined],
    ["whole", undefined],
  ]);
  expect(results.object.tokens).toEqual({ input: 0, output: 5 });
});

test("a mock file keeps 2.0 apart from 2, and its keys in order", async () => {
  const mock = graphLooper().parseMock('{"a": [{"2": 2.0, "1": 2}]}');
  const { report } = await play(chain(["id: a, prompt: p"], "", "{{ input }} {{ data.a.2 }}"), { mock });
  expect(report.output).toBe('{"2": 2.0, "1": 2} 2.0');
});

test("results_data reads any node's data, and data only what arrived", async () => {
  const output = "{{ results_data.a.k.0 }} [{{ data.a.k }}] {{ data.b }} [{{ task.title }}]";
  const graph = chain(["id: a, prompt: p", "id: b, prompt: p"], "", output);
  expect((await play(graph, { mock: { a: [{ k: ["x"] }] } })).report.output).toBe("x [] {} []");
});

const GATED = graphOf(
  [
    "  - {id: g, type: gate, mode: predicate, join: any, prompt: decide, choices: [again, out], on_exhausted: out, rules: [{equals: go, choice: again}]}",
    "  - {id: end, type: output}",
  ],
  "start g, g g again, g end out",
);

test("a predicate gate with no default asks the model, and its rules use no mock entry", async () => {
  const { report } = await play(GATED, { mock: { g: [{ choice: "out" }, { choice: "again" }] } });
  expect(byNode(report.trace, ({ via }) => via).g).toEqual(["predicate", "model"]);
  expect(report.usage_by_node.g).toMatchObject({ calls: 2, model_calls: 1 });
});

test("a gate's bare choice fails the run, and a resume asks again", async () => {
  const { runtime, result } = await play(GATED, { mock: { g: ["out", { choice: "out" }] } });
  expect(result.error.message).toContain('{ "choice": "again" }');
  expect(await runtime.resume(result.id)).toMatchObject({ ok: true, output: '{"choice": "out"}' });
});

test("a live call has graph_looper's settings, and a closed schema", async () => {
  const schema =
    "{type: object, properties: {list: {type: array, items: {type: object, properties: {a: {type: string}}, required: []}}}}";
  const graph = chain([
    "id: a, prompt: p",
    `id: b, prompt: "[{{ input }}]", model: claude-haiku-4-5, thinking: false, effort: max, max_tokens: 50, output_schema: ${schema}`,
  ]);
  const { providers, requests } = model((_, count) =>
    count === 1 ? " spaced\n" : '```json\n{"list": []}\n```',
  );
  const { report } = await play(graph, { providers });
  expect(requests).toMatchObject([
    { model: "claude-opus-5", maxTokens: 8000, effort: "high", thinking: true },
    {
      model: "claude-haiku-4-5",
      maxTokens: 50,
      effort: "high",
      thinking: false,
      messages: [{ content: "[spaced]" }],
      output: {
        required: ["list"],
        additionalProperties: false,
        properties: { list: { items: { required: [], additionalProperties: false } } },
      },
    },
  ]);
  expect(report).toMatchObject({ tokens: { input: 14, output: 6 }, results: { b: { data: { list: [] } } } });
});

test("a Claude model that needs a budget thinks only where the file says so", async () => {
  const { providers, requests } = model(() => "ok");
  const graph = chain(["id: a, prompt: p", "id: b, prompt: p, thinking: true"]);
  await play(graph, { providers, model: "anthropic/claude-haiku-4-5" });
  expect(requests.map(({ thinking }) => thinking)).toEqual([undefined, true]);
});

test("another provider gets none of Anthropic's defaults, and an answer that is not JSON fails", async () => {
  const { providers, requests } = model(() => "Sorry.", "ollama");
  const graph = chain(["id: a, prompt: p, output_schema: {type: object}"]);
  const { result } = await play(graph, { providers, model: "ollama/small" });
  expect([requests[0].model, requests[0].effort, requests[0].thinking]).toEqual([
    "small",
    undefined,
    undefined,
  ]);
  expect(result.error).toMatchObject({ code: "invalid-output", node: "a" });
});

test("a resident agent keeps its history across a resume", async () => {
  const graph = graphOf(
    [counter(2), '  - {id: r, mode: resident, prompt: "ask {{ iteration }}"}', "  - {id: end, type: output}"],
    "start count, count r again, r count, count end out",
  );
  const { providers, requests } = model((_, count) =>
    count === 2 ? Promise.reject(new Error("Down.")) : "answer",
  );
  const { runtime, result } = await play(graph, { providers });
  expect((await runtime.resume(result.id)).ok).toBe(true);
  expect(requests.at(-1).messages.map(({ content }) => content)).toEqual(["ask 1", "answer", "ask 2"]);
});

test("an id may hold any characters, and a diagram shows titles, labels and the path of a trace", async () => {
  const graph = chain(
    ["id: a/b.c, title: Odd one, prompt: p", "id: __proto__, prompt: p"],
    "",
    "{{ results }}",
  );
  const labelled = graph.replace("to: end", "to: end, label: at last");
  const { report, plan } = await play(labelled, { mock: { "a/b.c": ["one"] } });
  expect(Object.entries(JSON.parse(report.output))).toEqual([
    ["start", "go"],
    ["a/b.c", "one"],
    ["__proto__", "[mock:__proto__]"],
  ]);
  const diagram = toMermaid(plan, { events: await graphLooper().readTrace(report), legend: false });
  expect(diagram).toMatch(/n0\(\["start"\]\)\s+n1\["Odd one"\].*\|"at last"\|.*class n0,n1,n2,n3 ran/s);
});

test("a program may pass an empty task", async () => {
  expect((await play(chain([], "", "[{{ task }}]"), { input: "" })).report.output).toBe("[]");
});

test("an answer that is cut off stands, with a warning, unless it is empty", async () => {
  const cutAt = (text) => {
    async function* stream() {
      yield { type: "text", text };
      yield { type: "finish", reason: "length" };
    }
    return play(chain(["id: a, prompt: p"]), { providers: [{ apiVersion: 1, name: "anthropic", stream }] });
  };
  const { result, heard } = await cutAt("Half of");
  expect(result.output).toBe("Half of");
  expect(heard).toContainEqual(expect.objectContaining({ event: "warning", code: "answer-cut" }));
  expect((await cutAt("")).result.error.code).toBe("answer-cut");
});

test("a run of another format has no report", async () => {
  await expect(play("graph: 1\nnodes: {a: {type: output, value: x}}")).rejects.toThrow(
    "not a graph_looper file",
  );
});

test("a bundled graph's name, which the library lacks, says how to get the graph", async () => {
  await expect(createRuntime().run("reviewer-loop", "A task.")).rejects.toThrow("graph examples NAME --copy");
});
