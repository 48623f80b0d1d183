import { check } from "@graph/spec";
import { expect, test } from "vitest";
import { checkWith, graph, nodesOf, problemsOf } from "./checking.ts";

const including = (file: string): string => graph(`c: { type: graph, file: ${file} }`);

test("a child in a file inherits models, tools, defaults and shared fields, and keeps its own paths", async () => {
  const { c } = await nodesOf(
    graph(
      "c: { type: graph, file: sub/child.graph.yaml, share: notes }",
      "models: { fast: a/a }",
      "tools: { t: { run: ./t.ts#t } }",
      "defaults: { model: fast, system_file: system.md }",
      "state: { notes: { reduce: append }, private: string }",
    ),
    {
      "t.ts": "",
      "system.md": "From the top",
      "sub/p.md": "\uFEFFOne\r\n{{ state.notes }}",
      "sub/x.ts": "",
      "sub/child.graph.yaml": graph([
        "a: { type: agent, prompt_file: p.md, tools: t, next: b }",
        "b: { type: code, run: ./x.ts }",
      ]),
    },
  );
  expect(c).toMatchObject({
    graph: {
      name: "child",
      dir: "sub",
      tools: { t: { run: { module: "t.ts", name: "t" } } },
      state: [{ name: "notes", reduce: "append" }],
      nodes: [
        { model: "fast", system: "From the top", prompt: "One\n{{ state.notes }}" },
        { run: { module: "sub/x.ts", name: "default" } },
      ],
    },
  });
});

test("a plan holds no path of the machine that made it", async () => {
  const files = {
    "/home/a b/g/sub/c.yaml": graph("a: { type: code, run: ../x.ts#f }"),
    "/home/a b/g/x.ts": "",
  };
  const { plan } = await check(including("sub/c.yaml"), {
    file: "/home/a b/g/main.yaml",
    read: (path) => files[path],
  });
  expect(plan?.nodes[0]).toMatchObject({ graph: { dir: "sub", nodes: [{ run: { module: "x.ts" } }] } });
});

test("an inline child's input is typed from its with, and it sees vars and the item around it", async () => {
  const source = graph(
    `m:
  type: map
  over: "{{ input.docs }}"
  each:
    type: graph
    with: { doc: "{{ item }}" }
    nodes:
      a: { type: output, value: "{{ input.doc.titel }} {{ item.title }} {{ vars.v }} {{ results.m }} {{ state.s }}" }`,
    "input: { docs: [{ title: string }] }",
    "vars: { v: 1 }",
    "state: { s: string }",
  );
  expect(await problemsOf(source)).toEqual([
    "unknown-name titel → title",
    "unknown-name m",
    "unknown-name s",
  ]);
});

test.each([
  ["with: { topc: x }", ["unknown-key topc → topic"]],
  ["with: { depth: 1 }", ["missing-key with"]],
  ["title: Given the parent's input", ["missing-key file"]],
  ["with: { topic: x }", []],
  ['with: "{{ input.task }}"', []],
])("a child's declared input is checked against %s", async (keys, expected) => {
  const files = { "c.yaml": graph("a: { type: output }", "input: { topic: string, depth?: integer }") };
  expect(await problemsOf(graph(`c: { type: graph, file: c.yaml, ${keys} }`), files)).toEqual(expected);
});

test("problems are reported in the file that has them, once however often it is included", async () => {
  const { diagnostics } = await checkWith(
    graph(["a: { type: graph, file: c.yaml, next: b }", "b: { type: graph, file: ./c.yaml }"]),
    { "c.yaml": graph("a: { type: agent, prompt_file: p.md, nxt: [] }"), "p.md": "The task:\n{{ task }}" },
  );
  expect(diagnostics.map(({ file, line, column }) => `${file}:${line}:${column}`)).toEqual([
    "c.yaml:3:40",
    "p.md:2:4",
  ]);
});

test("a graph that includes itself, directly or not, is unbounded", async () => {
  expect(await problemsOf(including("./main.graph.yaml"))).toEqual(["unbounded-loop ./main.graph.yaml"]);
  const files = { "sub/a.yaml": including("../b.yaml"), "b.yaml": including("sub/a.yaml") };
  expect(await problemsOf(including("sub/a.yaml"), files)).toEqual(["unbounded-loop sub/a.yaml"]);
});

test("a missing child or prompt is an error, and a missing module a warning", async () => {
  expect(await problemsOf(including("none.yaml"))).toEqual(["missing-file none.yaml"]);
  expect((await checkWith(graph("a: { type: agent, prompt_file: p.md }"))).plan).toBeUndefined();
  expect(await checkWith(graph("a: { type: code, run: ./x.ts#f }"))).toMatchObject({
    plan: { name: "main" },
    diagnostics: [{ code: "missing-file", severity: "warning" }],
  });
});

test("a file that cannot be read is reported with the reader's reason", async () => {
  const read = (): Promise<string> => Promise.reject(new Error("It is a folder."));
  const { diagnostics } = await check(including("c"), { read });
  expect(diagnostics).toMatchObject([{ code: "missing-file", message: "It is a folder." }]);
});
