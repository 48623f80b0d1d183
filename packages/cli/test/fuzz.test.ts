import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "@graph/codegen";
import { createRuntime, GraphError, load } from "@graph/runtime";
import { readDescription } from "@graph/runtime/internal";
import { runTests } from "@graph/runtime/testing";
import { bounds, check, toMermaid } from "@graph/spec";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { version1 } from "../../studio/src/design/dialects/version1.ts";
import { type Loose, mutated, SLIP } from "./mutations.ts";
import { EXAMPLES, Folder } from "./support.ts";

const RUNS = Number(process.env.RANDOM_GRAPHS ?? 15);
const SEED = Number(process.env.SEED ?? 1);

const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : undefined);
const examples = readdirSync(EXAMPLES)
  .map((name) => join(EXAMPLES, name, name))
  .filter((stem) => existsSync(`${stem}.mock.json`) && existsSync(`${stem}.graph.yaml`))
  .map((stem) => ({
    file: `${stem}.graph.yaml`,
    graph: parse(read(`${stem}.graph.yaml`)),
    mock: parse(read(`${stem}.mock.json`)),
    tests: parse(read(`${stem}.test.yaml`)),
  }));
const everyKey = parse(read(join(import.meta.dirname, "../../spec/test/fixtures/every-key.graph.yaml")));
const inputOf = ({ tests }) => tests.defaults?.input ?? tests.cases[0].input;

/** `attempt` gives the messages that it met. It may reject, but only with an error of ours. */
async function survives<T>(inputs: fc.Arbitrary<T>, attempt: (input: T) => Promise<Loose>, times = 1) {
  const slips = new Map<string, string>();
  for (const input of fc.sample(inputs, { seed: SEED, numRuns: RUNS * times })) {
    const said = await attempt(input).then(
      (messages) => [messages].flat().find((message) => SLIP.test(message)),
      (error) => (GraphError.is(error) && !SLIP.test(error.message) ? undefined : error.stack),
    );
    if (said)
      slips.set(
        said.replace(/"[^"]*"/g, "").slice(0, 60),
        `${said.slice(0, 600)}\n${JSON.stringify(input).slice(0, 700)}`,
      );
  }
  expect([...slips.values()].join("\n\n")).toBe("");
}

/** The messages of a dry run. It is stopped at its first wait for time. */
async function dryRun(graph, input, mock?) {
  const [messages, stop] = [[], new AbortController()];
  const onEvent = (event) => {
    messages.push(event.error?.message ?? event.message);
    if (["delay", "retry"].includes(event.event)) stop.abort();
  };
  const undelayed = mock && JSON.parse(JSON.stringify(mock).replace(/(?<="\$delay_ms":)[\d.e+]+/g, "0"));
  await createRuntime({ dryRun: true, mock: undelayed }).run(graph, input, { onEvent, signal: stop.signal });
  return messages;
}

async function throughEverything(source, input, file = "fuzz.graph.yaml", mock?) {
  const text = JSON.stringify(source);
  // Studio draws a file while it is still wrong.
  version1(source);
  const { plan, diagnostics } = await check(text, { file, read });
  if (!plan) return diagnostics.map(({ message }) => message);
  bounds(plan);
  toMermaid(plan);
  await compile(text, { file, read });
  return dryRun({ ...(await load(examples[0].file)), plan, file }, input, mock);
}

test("a changed example is refused, or is drawn, compiled and run", () =>
  survives(
    mutated(
      examples.map(({ graph }) => graph),
      [everyKey],
    ),
    ({ at, value }) => throughEverything(value, inputOf(examples[at]), examples[at].file, examples[at].mock),
    2,
  ));

test("any expression is refused, or gives a value or a failure", () => {
  const leaves =
    `input input.x input.x.toString input.x[0] results visit 0 -1 2.5 1e308 9223372036854775807 1u '' 'a' '(' b'a' null true
    [] {} x int duration('1h') timestamp(0) {'__proto__':1} {'constructor':[1]} {1:2}`.split(/\s+/);
  const functions =
    `size int uint double string bool bytes type dyn has range slice flatten distinct matches join split
    contains replace substring indexOf at trim lowerAscii timestamp duration getHours json hex constructor toString`.split(
      /\s+/,
    );
  const { expression } = fc.letrec<{ expression: string }>((tie) => {
    const [sub, name] = [tie("expression"), fc.constantFrom(...functions)];
    const args = fc.array(sub, { maxLength: 2 });
    const operator = fc.constantFrom(..."+ - * / % == != < in && ||".split(" "));
    const macro = fc.constantFrom("map", "filter", "all", "exists_one");
    return {
      expression: fc.oneof(
        { maxDepth: 3, depthSize: "small" },
        fc.constantFrom(...leaves),
        fc.tuple(sub, operator, sub).map((parts) => `(${parts.join(" ")})`),
        fc.tuple(name, args).map(([f, list]) => `${f}(${list})`),
        fc.tuple(sub, name, args).map(([a, f, list]) => `dyn(${a}).${f}(${list})`),
        fc.tuple(sub, macro, sub).map(([a, f, b]) => `dyn(${a}).${f}(x, ${b})`),
        fc
          .tuple(sub, sub, fc.nat(5))
          .map(
            ([a, b, n]) =>
              [
                `${a}[${b}]`,
                `[${a}, ${b}]`,
                `{${a}: ${b}}`,
                `(!${a} ? ${b} : -${a})`,
                `cel.bind(x, ${a}, ${b})`,
                `${a}.constructor`,
              ][n],
          ),
      ),
    };
  });
  const values = mutated([{ x: [1, { a: "b" }] }]).map(({ value }) => value.x ?? 1);
  return survives(
    fc.tuple(expression, values, fc.constantFrom("", "text ")),
    async ([source, x, text]) => {
      const nodes = { a: { type: "output", value: `${text}{{ ${source} }}` } };
      return dryRun({ graph: 1, input: { x: "any" }, nodes }, { x });
    },
    5,
  );
});

test("any field type is refused, or checks values and has a placeholder", () => {
  const types = [
    { a: "string", "b?": ["low|high"], c: { type: { d: "integer" } } },
    { a: { type: "number", minimum: 1, maximum: 9, multipleOf: 2, default: 4 }, b: { enum: [1, "a"] } },
    { a: { type: "string", pattern: "^a", format: "date", minLength: 1, examples: ["a"] } },
    { a: { type: "array", items: { anyOf: ["string", { const: 1 }] }, minItems: 2, uniqueItems: true } },
    {
      a: { type: ["object", "null"], properties: { b: "any" }, required: ["b"], additionalProperties: false },
    },
    { a: { oneOf: [{ not: "string" }, { allOf: ["object"] }] } },
  ];
  const inputs = mutated([
    { a: "a", b: ["low"], c: { d: 1 } },
    { a: 2, b: 1 },
    { a: ["a", 1] },
    { a: { b: 1 } },
  ]);
  return survives(
    fc.tuple(mutated(types), inputs, fc.constantFrom("input", "output", "state", "form")),
    ([{ value: fields }, { value }, place]) => {
      const node = {
        output: { type: "agent", prompt: "p", output: fields },
        form: { type: "human", prompt: "p", form: fields },
        state: { type: "transform", value: 1, set: { a: "{{ input.a }}" } },
        input: { type: "output" },
      }[place];
      const top = {
        input: place === "input" ? fields : { a: "any" },
        state: place === "state" ? fields : {},
      };
      const mock = place === "form" ? { only: { $value: value } } : undefined;
      const input = place === "input" ? value : { a: value.a ?? 1 };
      return throughEverything({ graph: 1, ...top, nodes: { only: node } }, input, undefined, mock);
    },
    2,
  );
});

const DIRECTIVES = [
  { $error: { code: "c", message: "m", stdout: "o" } },
  { $tool_calls: [{ name: "refund", args: {} }], $value: 1, $update: { a: 1 }, $delay_ms: 0 },
];

test("any mock script is refused or followed", async () => {
  const graphs = await Promise.all(examples.map(({ file }) => load(file)));
  const scripts = examples.map(({ mock }) => mock);
  await survives(
    mutated([...scripts, ...scripts.map((mock) => ({ ...mock, [Object.keys(mock)[0]]: DIRECTIVES }))]),
    ({ at, value }) => dryRun(graphs[at % graphs.length], inputOf(examples[at % graphs.length]), value),
    2,
  );
});

test("any test file is refused, or passes or fails", async () => {
  // In a test, code nodes really run.
  const harmless = examples.filter(
    ({ graph }) => !/"run"|"command"|"plugin"/.test(JSON.stringify(graph.nodes)),
  );
  const files = harmless.flatMap(({ tests, file }) =>
    tests.cases.map((each) => ({ ...tests, graph: file, cases: [each] })),
  );
  const rest = {
    ...{
      vars: {},
      model: "a/b",
      id: "i",
      skip: false,
      memory: { a: 1 },
      thread: { a: 1 },
      cancel_after: "1s",
    },
    ...{ pauses: { a: "continue" }, resumes: [{ $set: { a: 1 } }], $timeout: true, $wait: true },
    ...{ $matches: "a+", $min: 1, $max: 2, $not: { $equals: 1 }, $not_contains: ["a"], error: { code: "c" } },
  };
  const folder = new Folder();
  await survives(mutated(files, [rest, ...DIRECTIVES]), async ({ value }) => {
    folder.write("fuzz.test.yaml", value);
    return JSON.stringify(await runTests(join(folder.path, "fuzz.test.yaml"), { coverage: true })).split(
      '","',
    );
  });
});

test("whatever an executable describes is refused, or checks its arguments", () => {
  const properties = {
    a: { type: "string", enum: ["a"], default: "a" },
    b: { items: { $ref: "#/$defs/b" } },
  };
  const parameters = {
    properties,
    required: ["a"],
    $defs: { b: { anyOf: [{ type: ["integer", "null"] }] } },
  };
  const args = mutated([{ a: "a", b: [1] }]);
  return survives(
    fc.tuple(mutated([{ name: "t", description: "d", parameters }]), args),
    async ([printed, given]) => {
      const tool = { ...readDescription("t", JSON.stringify(printed.value)), name: "t", run: () => 1 };
      const nodes = { a: { type: "tool", tool: "t", with: given.value } };
      const { error } = await createRuntime({ tools: [tool] }).run({ graph: 1, tools: { t: {} }, nodes }, "");
      return ["invalid-tool", "invalid-arguments"].includes(error?.code) ? [] : error?.message;
    },
    2,
  );
});

test.each([
  [{ output: { a: { enum: [{ b: 1 }, null] } } }, { a: 1 }, 'one of {"b":1}, null, but'],
  [{ output: { a: "string" } }, { "\ud800": 1 }, '"\\ud800" is not a known field'],
  [{ next: { a: [], b: [] } }, { choice: { toString: 1 } }, '"choice" must be'],
  [{}, { $error: { message: { toString: 1 } } }, '{"toString":1}'],
  [{ prompt: "{{ dyn({'a': 1})[dyn(input)] }}" }, "", "a list or an object cannot be a key"],
])("an agent with %j that answers %j is told what is wrong", async (keys, answer, message) => {
  const nodes = { a: { type: "agent", prompt: "p", ...keys } };
  expect((await dryRun({ graph: 1, nodes }, "go", { a: answer })).join("\n")).toContain(message);
});
