import { Validator } from "@cfworker/json-schema";
import { graphCases, runTests } from "@graph/runtime/testing";
import { check } from "@graph/spec";
import { testJsonSchema } from "@graph/spec/internal";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folder, graph } from "../support.ts";
import { LOOP, problems, report } from "./support.ts";

const CASE = "input: go, mock: { write: hi }, expect: { output: { text: hi, tries: 1 } }";
const EXPECT = "expect: { results: { write: hi } }";

test.each([
  [`cases: [{ name: a, ${CASE} }]`, ["a"]],
  [`graph: 1\ntests: [{ title: a, ${CASE} }, { description: b, ${CASE} }]`, ["a", "b"]],
  [`- { ${CASE} }\n- { ${CASE} }`, ["case 1", "case 2"]],
  [`{ name: alone, graph: x, ${CASE} }`, ["alone"]],
  [`cases:\n  b: { ${CASE} }\n  1: { ${CASE} }`, ["b", "1"]],
  [`input: go\nmocks: { write: hi }\ncases: [{ ${EXPECT} }]`, ["case 1"]],
  [`defaults: { input: go, mock: [m.json, { judge: ship }] }\ncases: [{ ${EXPECT} }]`, ["case 1"]],
  [`x-base: &base { ${CASE} }\ncases: [{ <<: *base, name: 3.10 }]`, ["3.10"]],
  [`\ufeff# Заметка\r\ncases:\r\n  - { name: 試験, ${CASE} }\r\n`, ["試験"]],
])("%j is read, and fits the editors' schema", async (text, names) => {
  const { cases, diagnostics, ok } = await report(
    LOOP,
    text,
    {},
    { "m.json": '// Shared\n{ "write": "hi" }' },
  );
  expect({ diagnostics, ok, names: cases.map(({ name }) => name) }).toEqual({
    diagnostics: [],
    ok: true,
    names,
  });
  expect(new Validator(testJsonSchema(), "7").validate(parse(text, { merge: true })).errors).toEqual([]);
});

test("a case's input and mock are laid over the defaults", async () => {
  const source = graph(
    { a: { type: "agent", prompt: "{{ input.x }}{{ input.y }}" } },
    { input: { x: "string", y: "string" } },
  );
  const cases = [{ input: { y: "2" }, mock: { a: "own" }, expect: { prompts: { a: "12" }, output: "own" } }];
  expect(
    await report(source, { defaults: { input: { x: "1" }, mock: { a: "shared" } }, cases }),
  ).toMatchObject({ ok: true });
});

test.each([
  ["mok: {}", "unknown-key", 1, 'Did you mean "mock"'],
  ["output: 1", "unknown-key", 1, 'under the "expect"'],
  ["mocks: { wirte: a }", "unknown-node", 10, 'Did you mean "write"'],
  ["mock: gone.json", "missing-file", 7, "gone.json"],
  ["mock: { write: { $eror: a } }", "invalid-mock", 16, 'Did you mean "$error"'],
  ["inputs: a", "conflicting-keys", 1, 'another word for "input"'],
  ["vars: { a: 1 }", "invalid-input", 9, 'no variable "a"'],
  ["human: { write: ok }", "type-mismatch", 10, "asks no person"],
  ["live: write", "unknown-name", 7, "not a command node"],
  ["graph: nowhere.graph.yaml", "missing-file", 8, "nowhere.graph.yaml"],
  ["test: 2", "type-mismatch", 7, "must be 1"],
  ["cases: []", "type-mismatch", 8, "no cases"],
  ["cases: [{ name: a }, { name: a }]", "conflicting-keys", 30, "Rename one"],
  ["expect: { visits: { don: 0 } }", "unknown-node", 21, 'Did you mean "done"'],
  ["expect: { state: { draft: [] } }", "unknown-name", 20, 'Did you mean "drafts"'],
  ["expect: { path: [write, juge] }", "unknown-node", 25, 'Did you mean "judge"'],
  ["expect: { output: { $contain: a } }", "unknown-key", 21, 'Did you mean "$contains"'],
  ["expect: { output: { matches: '(' } }", expect.any(String), 30, "("],
])("%s is reported at its place, and nothing runs", async (line, code, column, words) => {
  expect(await report(LOOP, `input: go\n${line}\n`)).toMatchObject({
    ok: false,
    cases: [],
    diagnostics: [{ code, line: 2, column, message: expect.stringContaining(words) }],
  });
});

test("tests are found by folder, file or graph, and a bad file does not stop the others", async () => {
  const passing = `{ ${CASE} }`;
  const at = folder({
    "x.graph.yaml": LOOP,
    "x.slow.test.yml": passing,
    "tests/x.test.yaml": passing,
    "y.graph.yaml": "graph: 1\nnodes: { a: { type: outptu } }",
    "y.test.yaml": "input: a",
    "node_modules/z.test.yaml": "[",
    "empty/readme.md": "",
  });
  expect(await runTests(at())).toMatchObject({
    ok: false,
    passed: 2,
    diagnostics: [{ file: at("y.graph.yaml") }],
  });
  expect(await runTests([at("x.graph.yaml"), at("tests/x.test.yaml")])).toMatchObject({
    ok: true,
    passed: 2,
  });
  await expect(runTests([at("tests"), at("empty")])).rejects.toMatchObject({ code: "missing-tests" });
  await expect(runTests(at("tests"), { name: "other" })).rejects.toMatchObject({ code: "missing-tests" });
  await expect(graphCases(at())).rejects.toThrow("outptu");
});

test("a graph of another format is tested through its plan", async () => {
  const { plan } = await check(LOOP);
  const format = {
    apiVersion: 1,
    name: "other",
    detect: ({ value }) => "flow" in value,
    check: async () => ({ diagnostics: [], checked: true }),
    lower: () => plan,
  };
  const at = folder({ "x.json": { flow: [] }, "x.test.yaml": `{ ${CASE} }` });
  expect(await runTests(at(), { formats: [format], coverage: true })).toMatchObject({
    ok: true,
    coverage: { covered: 4 },
  });
});

test("graphCases gives a test runner cases that reject with the diff", async () => {
  const at = folder({
    "x.graph.yaml": LOOP,
    "x.test.yaml": `- { name: a, ${CASE} }\n- { input: go, ${EXPECT} }`,
  });
  const [passes, fails] = await graphCases(at());
  expect(passes.name).toBe("test: a");
  await passes.run();
  await expect(fails.run()).rejects.toThrow(/x.test.yaml:2:\d+: results.write differs.*\n {2}- hi/);
});

test("a case names media by a path in its input, and by $file elsewhere", async () => {
  const source = graph(
    {
      draw: { type: "command", command: ["false"], output: "media", next: "look" },
      look: {
        type: "agent",
        prompt: "Look.",
        attach: ["{{ input.photo }}", "{{ results.draw }}"],
        next: "ask",
      },
      ask: { type: "human", prompt: "?", form: { scan: "media" }, next: "read" },
      read: { type: "code" },
    },
    { input: { photo: "media" } },
  );
  const read = async (_, { input, results, media }) => {
    const files = await Promise.all([input.photo, results.draw, results.ask.scan].map(media.get));
    return (await Promise.all(files.map((file) => file.text()))).join();
  };
  const files = {
    "a.png": "1",
    "mocks/b.png": "2",
    "c.png": "3",
    "mocks/m.yaml": "draw: [{ $file: b.png }]",
  };
  const keys = { input: "a.png", mock: "mocks/m.yaml", answers: { ask: { scan: { $file: "c.png" } } } };
  const tried = (more) => problems(source, { ...keys, ...more }, { handlers: { read } }, files);
  expect(await tried({ expect: { output: "1,2,3" } })).toEqual([]);
  expect(await tried({ expect: { output: "1" } })).toHaveLength(1);
  for (const input of ["none.png", { photo: { $file: "none.png" } }])
    expect(await tried({ input })).toEqual([expect.stringContaining('There is no file "none.png"')]);
});

test("a generate node names and checks a scripted file, and $file is expected by its content", async () => {
  const source = graph({ draw: { type: "generate", make: "image", prompt: "A cat.", name: "cat" } });
  const files = { "a.png": "1", "b.png": "2", "c.wav": "3" };
  const tried = (draw, expect) => problems(source, { input: "go", mock: { draw }, expect }, {}, files);
  const a = { $file: "a.png" };
  expect(await tried(a, { output: a, results: { draw: { $contains: { name: "cat.png" } } } })).toEqual([]);
  expect(await tried(a, { output: { $file: "b.png" } })).toHaveLength(1);
  for (const wrong of [{ $file: "c.wav" }, "a.png"])
    expect(await tried(wrong, { status: "failed", error: { code: "invalid-mock" } })).toEqual([]);
});
