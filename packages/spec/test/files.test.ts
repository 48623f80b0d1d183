import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkWith, everyKey, everyKeyFiles, graph, nodesOf, planOf, problemsOf } from "./checking.ts";

test.each<[string, (text: string) => string | object]>([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a BOM", (text) => `\uFEFF${text}`],
  [
    "a comment and --- on top",
    (text) => `# yaml-language-server: $schema=graph.schema.json\n---\n${text}...\n`,
  ],
  ["a YAML 1.1 header", (text) => `%YAML 1.1\n---\n${text}`],
  ["the version in quotes", (text) => text.replace("graph: 1", 'graph: "1"')],
  ["no final newline", (text) => text.trimEnd()],
  ["x- keys", (text) => text.replace(/^(nodes| {2}write|state|input|models):\n( +)/gm, "$&x-note: [1]\n$2")],
  ["JSON", (text) => JSON.stringify({ $schema: "graph.schema.json", ...parse(text) })],
  ["JSON indented with tabs", (text) => JSON.stringify(parse(text), null, "\t")],
  ["an object", (text) => parse(text)],
])("the same plan comes from %s", async (_, save) => {
  expect(await planOf(save(everyKey), everyKeyFiles)).toEqual(await planOf(everyKey, everyKeyFiles));
});

test("a BOM and CRLF do not move a diagnostic", async () => {
  const text = graph("a: { type: code, nxt: [] }").replace("graph", "grahp");
  expect(await checkWith(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toEqual(await checkWith(text));
});

test.each(["yes", "no", "true", "True", "1", "01", "1.0", "__proto__"])(
  "%s is a choice like any other",
  async (name) => {
    const { g } = await nodesOf(
      graph(`g: { type: gate, default: ${name}, next: { other: [], ${name}: [] } }`),
    );
    expect(g).toMatchObject({ default: name, choices: [{ name: "other" }, { name }] });
  },
);

test("a command's arguments stay as they are written", async () => {
  const { a } = await nodesOf(
    graph("a: { type: command, command: [use, 3.10, 007, 1e3], env: { V: 1.20 } }"),
  );
  expect(a).toMatchObject({ command: ["use", "3.10", "007", "1e3"], env: { V: "1.20" } });
});

test.each([
  [["10", "2", "01"]],
  [["__proto__", "constructor", "toString"]],
  [["草稿", "проверка", "समीक्षा"]],
  [["type", "next", "graph"]],
])("the ids %j work, in file order", async (ids) => {
  const nodes = ids.map(
    (id, at) =>
      `${id}: { type: transform, value: "{{ results['${ids[0]}'] }}", next: ${ids[at + 1] ?? "[]"} }`,
  );
  expect(await planOf(graph(nodes))).toMatchObject({ start: [ids[0]], nodes: ids.map((id) => ({ id })) });
});

test("names that every object inherits are not declared by that", async () => {
  const node =
    'a: { type: agent, prompt: "{{ input.toString }}", model: valueOf, constructor: 1, next: __proto__ }';
  expect(await problemsOf(graph(node))).toEqual([
    "unknown-name toString",
    "unknown-name valueOf",
    "unknown-key constructor",
    "unknown-node __proto__",
  ]);
});

test("anchors and merge keys work, and a mistake in one is shown where it is written", async () => {
  const nodes = ["a: { <<: *base, next: b }", "b: { <<: [*base], prompt: Own }"];
  const { a, b } = await nodesOf(graph(nodes, "x-base: &base { type: agent, prompt: Shared }"));
  expect([a, b]).toMatchObject([{ prompt: "Shared" }, { type: "agent", prompt: "Own" }]);
  const misspelt = "x-base: &base { type: agent, prompt: Shared, modl: a/a }";
  expect(await problemsOf(graph(nodes, misspelt))).toEqual(["unknown-key modl → model"]);
});

test("x- keys stay in the user's own data", async () => {
  const { a } = await nodesOf(graph("a: { type: code, with: { x-id: 1 } }"));
  expect(a).toMatchObject({ with: { "x-id": 1 } });
});

const withValue = (value: string): string => graph(`a:\n  type: output\n  value: ${value}`);

test.each([
  ["an empty file", "", 1, "is empty"],
  ["only a comment", "# Soon\n", 1, "is empty"],
  ["another kind of file", "name: build\njobs: {}\n", 1, "not a graph file"],
  ["no version", "nodes: { a: { type: code } }", 1, '"graph" is missing'],
  ["a later version", "graph: 2\nnodes: { a: { type: code } }", 1, "must be 1"],
  ["tabs", "graph: 1\nnodes:\n\ta:\n\t\ttype: code\n", 3, "Use spaces"],
  ["two documents", `${graph("a: { type: code }")}---\ngraph: 1`, 4, "several YAML documents"],
  ["a repeated key", graph(["a: { type: code }", "a: { type: code }"]), 4, '"a" is repeated'],
  ["an unquoted template", withValue("{{ input.task }}"), 5, "must be in quotes"],
  ["an unquoted template before text", withValue("{{ input.task }} now"), 5, "must be in quotes"],
  [
    "an unquoted template in braces",
    graph("a: { type: output, value: Do {{ input.task }} }"),
    3,
    "must be in quotes",
  ],
  ["an unquoted colon", withValue("Task: {{ input.task }}"), 5, '": " in quotes'],
  ["an unquoted negation", withValue("!state.a && state.b"), 5, "start of a tag"],
  ["an unquoted star", withValue("*bold*"), 5, "no anchor"],
  ["an anchor inside itself", withValue("&a [*a]"), 5, "cannot contain itself"],
  ["infinity", withValue(".inf"), 5, "not a finite number"],
])("%s gets one plain message", async (_, text, line, words) => {
  expect(await checkWith(text)).toMatchObject({
    diagnostics: [{ line, message: expect.stringContaining(words) }],
  });
});

test.each([
  ["a code fence", "```yaml\ngraph: 1\nnodes: { a: { type: output } }\n```\n", 1, 1],
  ["a no-break space", "graph:\u00a01\nnodes: { a: { type: output } }\n", 1, 7],
])("%s from a paste is named as the cause", async (cause, text, line, column) => {
  const { diagnostics } = await checkWith(text);
  expect(diagnostics).toMatchObject([{ message: expect.stringContaining(cause.slice(2)), line, column }]);
});

test("an empty prompt file is named as the cause", async () => {
  const { diagnostics } = await checkWith(graph("a: { type: agent, prompt_file: p.md }"), { "p.md": "\r\n" });
  expect(diagnostics).toMatchObject([{ message: '"p.md" is empty. Write the prompt in it.' }]);
});
