import { check, type Format } from "@graph/spec";
import { version1 } from "@graph/spec/internal";
import { expect, test } from "vitest";
import { everyKey, everyKeyFiles, graph, nodesOf, planOf } from "./checking.ts";

test("every key of the format reaches the plan", async () => {
  const plan = await planOf(everyKey, everyKeyFiles);
  await expect(`${JSON.stringify(plan, null, 2)}\n`).toMatchFileSnapshot("snapshots/every-key.plan.txt");
  expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
});

test("what a file leaves out gets the format's default", async () => {
  const plan = await planOf(
    graph([
      "a: { type: agent, prompt: Hi, next: g }",
      "g: { type: gate, default: go, on_exhausted: go, next: { go: c } }",
      "c: { type: command, command: [ls], next: m }",
      "m: { type: map, over: [1], each: { type: code }, next: o }",
      "o: { type: output }",
    ]),
  );
  expect(plan).toMatchObject({
    name: "main",
    input: { properties: { task: { type: "string" } }, required: ["task"] },
    start: ["a"],
    nodes: [
      { maxTurns: 10, onMaxTurns: "fail", repairs: 1, maxTokens: 8000, historyWrite: true },
      { source: "{{ previous }}", maxVisits: 3 },
      { okCodes: [0] },
      { maxItems: 100, settle: false, each: { id: "m" } },
      { value: "{{ previous }}" },
    ],
  });
  expect(plan.limits).toEqual({ maxParallel: 8 });
});

test.each([
  ["2", 2000],
  ["0.25", 250],
  ["250ms", 250],
  ["30s", 30_000],
  ["5m", 300_000],
  ["2h", 7_200_000],
  ["3d", 259_200_000],
])("the duration %s is %i ms", async (written, delay) => {
  expect((await nodesOf(graph(`a: { type: output, delay: ${written} }`))).a).toMatchObject({ delay });
});

test("an agent with choices must answer with one of them", async () => {
  const { a } = await nodesOf(
    graph("a: { type: agent, prompt: Hi, output: { n: integer }, next: { x: [], y: [] } }"),
  );
  expect(a).toMatchObject({
    output: { properties: { choice: { enum: ["x", "y"] } }, required: ["n", "choice"] },
  });
});

test("defaults apply where they make sense, and a node's own key wins", async () => {
  const nodes = await nodesOf(
    graph(
      [
        "agent: { type: agent, prompt: Hi, next: own }",
        "own: { type: agent, prompt: Hi, model: b/b, retry: 0, system_file: s.md, next: gate }",
        "gate: { type: gate, default: on, next: { on: code, stop: [] } }",
        "code: { type: code, next: caller }",
        "caller: { type: code, max_turns: 1, next: human }",
        "human: { type: human, next: map }",
        "map: { type: map, over: [1], each: { type: command, command: [ls] } }",
        "rescue: { type: code }",
      ],
      "defaults: { model: a/a, system: Hi, retry: 2, timeout: 1, cwd: src, on_exhausted: stop, max_visits: 5,",
      "  on_failure: { next: rescue } }",
    ),
    { "s.md": "Own" },
  );
  const having = (key: string): string[] => Object.keys(nodes).filter((id) => key in nodes[id]);
  expect(having("timeout")).toEqual(["agent", "own", "gate", "code", "caller", "rescue"]);
  expect(having("onFailure")).toEqual(["agent", "own", "gate", "code", "caller"]);
  expect(having("maxVisits")).toEqual(["gate"]);
  expect(having("calls")).toEqual(["caller"]);
  expect(having("cwd")).toEqual([]);
  expect(nodes).toMatchObject({
    agent: { model: "a/a", system: "Hi", retry: { count: 2 } },
    own: { model: "b/b", system: "Own", retry: { count: 0 } },
    gate: { onExhausted: "stop", maxVisits: 5 },
    map: { each: { cwd: "src", retry: { count: 2 } } },
  });
  expect(nodes.map).not.toHaveProperty("each.onFailure");
});

test("another format is tried first, and lowers only what it has passed", async () => {
  const plan = await planOf(graph("a: { type: output }"));
  const steps: Format<string> = {
    apiVersion: 1,
    name: "steps",
    detect: (document) => !version1.detect(document),
    check: async (document) => ({
      checked: "steps",
      diagnostics: JSON.stringify(document.value).includes("bad")
        ? [{ code: "bad", severity: "error", message: "Bad.", ...document.locate(["steps", 0]) }]
        : [],
    }),
    lower: (name) => ({ ...plan, name }),
  };
  const options = { formats: [steps] };
  expect((await check("steps: [a]", options)).plan?.name).toBe("steps");
  expect(await check("steps: [bad]", options)).toEqual({
    diagnostics: [expect.objectContaining({ column: 9 })],
  });
  expect((await check(graph("a: { type: output }"), options)).plan?.name).toBe("graph");
});
