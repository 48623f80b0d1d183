import { formatDiagnostic } from "@graph/spec";
import { getMember, type Json } from "@graph/spec/json";
import { compileValue, loadPatterns, type Scope } from "@graph/spec/plan";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkWith, type Files, graph } from "./checking.ts";

await loadPatterns();

const INPUT = `input:
  s: string
  n: number
  i: integer
  b: boolean
  level: low|high
  note?: string
  x: any
  o: object
  either: { type: [string, number] }
  tags: [string]
  rows: [{ file: string, line?: integer, kind: bug|nit }]
  doc: { title: string, pages: integer }`;
const VARS = "vars: { limit: 3, name: Ada, unset: null, style: { tone: dry }, none: [] }";
const STATE = `state:
  count: integer
  score: { type: integer, minimum: 1 }
  mood: calm|cross
  notes: { type: [string], reduce: append }
  found: { type: [{ file: string }], reduce: append }
  total: { type: number, reduce: sum, minimum: 10 }
  seen: { type: { a: number, b: number }, reduce: merge }
  chat: { reduce: messages }
  best: { type: number, reduce: ./best.ts }`;
const FILES: Files = {
  "best.ts": "",
  "count.yaml": graph("a: { type: output, value: { n: '{{ input.n }}' } }", "input: { n: number }"),
  "pair.yaml": graph(
    "a: { type: code }",
    "input: { s: number, level?: low|high, b: boolean }",
    "output: { ok: boolean }",
  ),
};

const showing = (expression: string): string =>
  `show: { type: output, value: ${JSON.stringify(`{{ ${expression} }}`)} }`;
const setting = (set: string): string => `a: { type: agent, prompt: Hi, output: { n: number }, set: ${set} }`;

async function errorsOf(nodes: string | string[], ...top: string[]): Promise<string[]> {
  const { diagnostics } = await checkWith(graph(nodes, INPUT, VARS, STATE, ...top), FILES);
  return diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
}

test.each([
  ["input.s > 3", "input.s is text and 3 is a number, so they cannot be compared. Declare it as a number"],
  ["input.n >= '8'", "Write 8 without quotes."],
  ["input.b == 'true'", "never equal. Write true without quotes."],
  ["input.s + input.n", "cannot be added. Write string(input.n)."],
  ["input.s + 1", "double(input.s)"],
  ["input.tags + input.s", "write [input.s]"],
  ["(input.s + 'a') * 2", `"*" needs a number, but input.s + 'a' is text`],
  ["-input.s", '"-" needs a number'],
  ["input.tags > 0", "write size(input.tags)"],
  ["input.doc > 3", 'Did you mean "input.doc.pages"?'],
  ["input.level == 'hihg'", 'input.level is never "hihg". Did you mean "high"?'],
  ["'medium' != input.level", "Use one of: low, high."],
  ["input.level in ['low', 'hihg']", 'Did you mean "high"?'],
  ["input.level == state.mood", "low|high and state.mood is calm|cross"],
  ["'bgu' in input.rows.map(r, r.kind)", 'Did you mean "bug"?'],
  ["input.n in input.tags", "never equal"],
  ["'a' in input.s", "Write input.s.contains('a')."],
  ["input.tags.contains('a')", "Write 'a' in input.tags."],
  ["input.rows.map(r, r.flie)", 'r has no field "flie". Did you mean "file"?'],
  ["input.rows.filter(r, r.line > 1)[0].flie", 'Did you mean "file"?'],
  ["input.rows.map(r, {'at': r.line}).slice(1).exists(e, e.at == 'x')", "never equal"],
  ["[input.rows].flatten().distinct()[input.i].flie", 'Did you mean "file"?'],
  ["cel.bind(d, input.doc, d.titel)", 'Did you mean "title"?'],
  ["(input.b ? input.doc : null).titel", 'Did you mean "title"?'],
  ["input.rows.file", "input.rows.map(x, x.file)"],
  ["input.rows.filter(r, r.file)", "where true or false is needed"],
  ["input.s.map(c, c)", "map() needs a list"],
  ["input.note ? 1 : 2", 'input.note != ""'],
  ["!input.tags", "size(input.tags) > 0"],
  ["input.b || 'none'", "x != null ? x : y"],
  ["input.n.startsWith('1')", "startsWith() needs text here"],
  ["size(input.n)", "size() needs text or a list or an object"],
  ["input.tags[input.s]", "A list's index needs a number"],
  ["input.s.split(',')[0] > 1", "cannot be compared"],
  ["vars.limit + 'x'", "cannot be added"],
  ["vars.style.tnoe", 'Did you mean "tone"?'],
  ["vars.style.tone * 2", "needs a number"],
  ["input.either && true", "is text or a number"],
  ["visit == '1'", "without quotes"],
])("%s is refused", async (expression, words) => {
  expect(await errorsOf(showing(expression))).toEqual([expect.stringContaining(words)]);
});

const input: Json = {
  s: "12",
  n: 1.5,
  i: 0,
  b: true,
  level: "low",
  x: [1],
  o: { a: { b: 1 } },
  either: 2,
  tags: ["a"],
  rows: [{ file: "a.ts", line: 2, kind: "bug" }],
  doc: { title: "T", pages: 2 },
};
const names: Json = { input, vars: { limit: 3, name: "Ada", unset: null, style: { tone: "dry" }, none: [] } };
const scope: Scope = {
  value: (name) => getMember(names, name),
  member: (name, key) => getMember(getMember(names, name), key),
};

test.each([
  "input.i + input.n > vars.limit / 2 && input.i == 0.0",
  "input.note == null || input.note != '' && has(input.note)",
  "input.note != null ? input.note : 0",
  "input.level != null && input.level == input.s || input.level > 'a'",
  "(input.b ? input.level : 'other') == 'other'",
  "input.level + '!' == 'low!'",
  "input.x[0] + input.o.a.b + size(input.x) + size(input.o)",
  "type(input.either) == string ? input.either + 'a' : input.either + 1",
  "double(input.s) > 3 && string(input.n) + input.s != ''",
  "dyn(input.s) == 3",
  "input.o.all(key, key.startsWith('a')) && 'title' in input.doc",
  "input.doc[input.b ? 'title' : 'pages']",
  "(input.tags + [1]).exists(t, t == 1)",
  "input.rows.map(input, input.file).join(', ').matches('ts')",
  "input.rows.map(r, r.line > 1, r.kind) == ['bug']",
  "vars.unset == 3 || vars.style.other == 1 || vars.none.exists(v, v.deep)",
  "timestamp(input.n) + duration('1h') > timestamp('2020-01-01T00:00:00Z')",
  "bytes(input.s).base64() + input.s.slice(1)",
  "range(input.i).map(k, input.tags[k])",
])("%s passes, and runs", async (expression) => {
  expect(await errorsOf(showing(expression))).toEqual([]);
  expect(compileValue(`{{ ${expression} }}`)(scope)).not.toBeNull();
});

/** No operator here skips an operand or merely never holds, so whatever is refused must fail when it runs. */
const { expression: randomExpression } = fc.letrec<{ expression: string }>((tie) => {
  const part = tie("expression");
  const leaves = "s n i b level x o either tags rows doc doc.pages rows[0].file".split(" ");
  const forms = [
    ..."A + B;A - B;A * B;A < B;-A;!A;[A, B];{'k': A}.k;A[input.i];size(A);string(A);double(A)".split(";"),
    ..."A.slice(0, 1);A.flatten();A.distinct();A.join(B);A.split(B);A.contains(B);range(A)".split(";"),
    ..."A.map(v, v);A.map(v, [v]);A.filter(v, true);cel.bind(v, A, v + B);(input.b ? A : input.n)".split(";"),
  ];
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...leaves.map((leaf) => `input.${leaf}`), "1", "'2'", "vars.limit", "vars.style"),
      fc
        .tuple(fc.constantFrom(...forms), part, part)
        .map(([form, a, b]) => `(${form.replace(/[AB]/g, (name) => (name === "A" ? a : b))})`),
    ),
  };
});

function declarationOf(value: Json | undefined): unknown {
  if (Array.isArray(value)) return value.length === 1 ? [declarationOf(value[0])] : "array";
  return value === null ? "any" : typeof value;
}

test("an expression that runs is not refused, and its type allows the value that it gave", async () => {
  let ran = 0;
  for (const expression of new Set(fc.sample(randomExpression, { seed: 1, numRuns: 1500 }))) {
    let value: Json;
    try {
      value = compileValue(`{{ ${expression} }}`)(scope);
    } catch {
      continue;
    }
    ran++;
    const node = `a: { type: output, value: { v: "{{ [${expression}][0] }}" } }`;
    const output = `output: { v: ${JSON.stringify(declarationOf(value))} }`;
    expect(await errorsOf(node, output), expression).toEqual([]);
  }
  expect(ran).toBeGreaterThan(100);
});

const RATE = "rate: { type: agent, prompt: Hi, output: { score: integer }, next: show }";
const mapping = (keys: string): string => `m: { type: map, over: "{{ input.rows }}", ${keys}, next: show }`;

test.each<[string, string | string[], string?]>([
  [
    "where true or false is needed",
    "g: { type: gate, rules: [{ if: input.n, choice: y }], next: { y: [] } }",
  ],
  [
    'Did you mean "amount"?',
    showing("1"),
    "tools: { t: { run: ./best.ts, input: { amount: number }, approve: args.amonut > 9 } }",
  ],
  ["tool is text, where true", showing("1"), "tools: { t: { approve: tool } }"],
  [
    'Did you mean "ship"?',
    ["g: { type: gate, default: ship, next: { ship: show } }", showing("previous.choice == 'shpi'")],
  ],
  ['Did you mean "yes"?', ["h: { type: human, next: { yes: show } }", showing("received.h.choice == 'Yes'")]],
  [
    'Did you mean "ship"?',
    ["c: { type: code, next: { ship: show } }", showing("results.c.choice == 'shpi'")],
  ],
  [
    'Did you mean "failed"?',
    showing("1"),
    `finally: { type: transform, value: "{{ run.status == 'faild' }}" }`,
  ],
  ["cannot be added", [RATE, showing("previous.score + input.s")]],
  ['Did you mean "level"?', showing("previous.levle")],
  [
    "never equal",
    ['t: { type: transform, value: { n: "{{ size(input.s) }}" }, next: show }', showing("previous.n == ''")],
  ],
  [
    'Did you mean "score"?',
    ["f: { type: command, command: [ls], next: [rate, show] }", RATE, showing("previous.scor")],
  ],
  [
    "cannot be compared",
    [mapping('each: { type: transform, value: "{{ item.file }}" }'), showing("previous[0] > 1")],
  ],
  [
    'Did you mean "value"?',
    [mapping("settle: true, each: { type: code }"), showing("results.m.map(e, e.valeu)")],
  ],
  ["needs a number", 'm: { type: map, over: [a, b], each: { type: transform, value: "{{ item * 2 }}" } }'],
  [
    '"over" must be a list, but input.s is text',
    'm: { type: map, over: "{{ input.s }}", each: { type: code } }',
  ],
  ["range(input.i)", 'm: { type: map, over: "{{ input.i }}", each: { type: code } }'],
  ["or one placeholder", 'm: { type: map, over: "{{ input.tags }} {{ input.tags }}", each: { type: code } }'],
  [
    "cannot be added",
    ["c: { type: graph, file: count.yaml, with: { n: 1 }, next: show }", showing("previous.n + 'a'")],
  ],
  [
    "needs a number",
    `c: { type: graph, with: { t: "{{ input.s + '!' }}" }, nodes: { ${showing("previous * 2")} } }`,
  ],
  ["is never", `c: { type: graph, share: mood, nodes: { ${showing("state.mood == 'sad'")} } }`],
  ['"n" must be a number, but is text', 'c: { type: graph, file: count.yaml, with: { n: "{{ input.s }}" } }'],
  ['"title" is not a declared field', 'c: { type: graph, file: count.yaml, with: "{{ input.doc }}" }'],
  ['"s" must be a number, but is text', "c: { type: graph, file: pair.yaml }"],
  ["must be an object, but is text", 'c: { type: graph, file: pair.yaml, with: "{{ input.s }}" }'],
  ['Did you mean "high"?', "c: { type: graph, file: pair.yaml, with: { s: 1, b: true, level: hihg } }"],
  [
    '"q" must be text',
    "t: { type: tool, tool: t, with: { q: [1] } }",
    "tools: { t: { input: { q: string } } }",
  ],
  ["state.count must be a number, but is an object", setting('{ count: "{{ result }}" }')],
  ["exactly one placeholder", setting('{ count: "{{ result.n }} " }')],
  ["must be of type integer", setting("{ count: 1.5 }")],
  ["must be at least 1, but is 0", setting("{ score: 0 }")],
  ['Did you mean "cross"?', setting(`{ mood: "{{ input.b ? 'calm' : 'cros' }}" }`)],
  ["A write to state.notes must be text or a list", setting('{ notes: "{{ result.n }}" }')],
  ['"[1]" must be text', setting("{ notes: [a, 2] }")],
  ['Did you mean "file"?', setting("{ found: { flie: a } }")],
  ["must be a number", setting('{ total: "{{ input.s }}" }')],
  ['"a" must be a number', setting("{ seen: { a: x } }")],
  ['Did you mean "user"?', setting("{ chat: { role: usr, content: Hi } }")],
  ['Did you mean "yes"?', "t: { type: transform, value: { choice: yse }, next: { yes: [] } }"],
  ["The graph's output must be an object, but is text", showing("input.s"), "output: { score: integer }"],
  ['needs the field "why"', [RATE, "show: { type: output }"], "output: { score: integer, why: string }"],
  [
    '"score" must be text',
    ["a: { type: code, next: rate }", RATE.replace("show", "[]")],
    "output: { score: string }",
  ],
])("%s: %j", async (words, nodes, top = "") => {
  expect(await errorsOf(nodes, top)).toEqual([expect.stringContaining(words)]);
});

test.each<[string, string | string[], string?]>([
  ["a flag that may be absent", "g: { type: gate, rules: [{ if: input.x.ok, choice: y }], next: { y: [] } }"],
  ["a decimal that may be whole", setting('{ count: "{{ result.n }}", score: "{{ input.either }}" }')],
  ["text that may be one of the values", setting('{ mood: "{{ input.s }}" }')],
  ["null, which clears a field", setting(`{ count: null, mood: "{{ input.b ? 'calm' : null }}" }`)],
  ["one item or several", setting('{ notes: "{{ input.tags }}", found: { file: a } }')],
  ["an empty list", setting("{ notes: [] }")],
  ["a part of a sum or an object", setting("{ total: 1, seen: { a: 1 } }")],
  ["text as a message", setting('{ chat: ["{{ input.s }}", { role: user, content: Hi }] }')],
  ["whatever a custom reducer takes", setting('{ best: "{{ result }}" }')],
  ["text that a child reads as JSON", 'c: { type: graph, file: count.yaml, with: "{{ input.s }}" }'],
  ["a bare value for a child's one field", 'c: { type: graph, file: count.yaml, with: "{{ input.n }}" }'],
  [
    "an optional field that the output lacks",
    showing("input.rows[0]"),
    "output: { file: string, kind: string }",
  ],
  ["an output that fails", "a: { type: output, fail: No }", "output: { n: number }"],
  ["a field with a default", "a: { type: output, value: {} }", "output: { n: { type: number, default: 1 } }"],
  [
    "a constant that turns a branch off",
    ["t: { type: transform, value: fast, next: show }", showing("previous == 'slow'")],
  ],
  [
    "a result that depends on itself",
    `a: { type: transform, value: { n: "{{ has(results.a) ? results.a.n + 1 : 0 }}", choice: again }, on_exhausted: out, next: { again: a, out: [] } }`,
  ],
  [
    "what either of two branches sends",
    [
      "g: { type: gate, default: a, next: { a: rate, b: other } }",
      RATE,
      "other: { type: agent, prompt: Hi, next: show }",
      showing("has(previous.score) ? previous.score + 1 : previous + '!'"),
    ],
  ],
  [
    "a result or an error on one edge",
    [
      RATE.replace("next:", "on_failure: { next: show }, next:"),
      showing("[previous.score, previous.message]"),
    ],
  ],
])("no false alarm for %s", async (_, nodes, top = "") => {
  expect(await errorsOf(nodes, top)).toEqual([]);
});

test("a message shows the use and the declaration, across files", async () => {
  const { diagnostics } = await checkWith(
    `graph: 1
input:
  findings:
    - file: string
      level?: low|high
nodes:
  rate: { type: agent, prompt: "{{ input.findings.filter(f, f.level == 'hihg') }}", next: count }
  count: { type: graph, file: count.yaml, with: { n: "{{ results.rate }}" } }
`,
    FILES,
  );
  await expect(`${diagnostics.map(formatDiagnostic).join("\n\n")}\n`).toMatchFileSnapshot(
    "snapshots/typing.txt",
  );
});

test("types that double at each step are not expanded", async () => {
  const nodes = Array.from(
    { length: 200 },
    (_, at) =>
      `n${at}: { type: transform, value: ["{{ previous }}", "{{ input.b ? previous : [previous] }}"], next: n${at + 1} }`,
  );
  expect(await errorsOf([...nodes, "n200: { type: output }"], "output: { n: number }")).toEqual([
    expect.stringContaining("must be an object, but is a list"),
  ]);
});
