import { expect, test, vi } from "vitest";
import { chain, diagnose, play } from "./support.ts";

// The expected values are those of Python 3.11 and PyYAML 6.

const gate = (rule) =>
  `id: g, type: gate, mode: predicate, choices: [hit, miss], on_exhausted: miss, default: miss, rules: [{${rule}, choice: hit}]`;
const matching = (rule) =>
  chain([gate(rule)])
    .replace("{from: g, to: end}", "{from: g, to: end, when: hit}\n  - {from: g, to: end, when: miss}")
    .replace("type: output", "type: output, join: any");
const pattern = (source) => matching(`matches: ${JSON.stringify(source)}`);

test("scalars, merges and repeated keys are read as YAML 1.1", async () => {
  const vars = `vars:
  scalars: [yes, y, Off, 010, 08, 1:30, 1e3, 1.0e+3, 0x1F, 1_000, 3.10, 1.0e-5, .inf, ~, !!str 1, 2024-01-31, 12345678901234567890]
  base: &base {2: b, 1: a, k: old}
  merged: {<<: *base, k: first, k: last}`;
  const graph = chain([], vars, "{{ vars.scalars }}{{ vars.merged }} {{ vars.scalars.12 }}");
  expect((await play(graph)).report.output.replace(/\n */g, "")).toBe(
    '[true,"y",false,8,"08",90,"1e3",1000.0,31,1000,3.1,1e-05,Infinity,null,"1","2024-01-31",12345678901234567890]{"2": "b","1": "a","k": "last"} inf',
  );
  expect(await diagnose(graph)).toContainEqual(expect.objectContaining({ code: "repeated-key", line: 9 }));
});

test("a .json file is JSON, where 1e3 is a number", async () => {
  const nodes = '[{"id": "a", "type": "input"}, {"id": "z", "type": "output", "prompt": "{{ vars.n }}"}]';
  const text = `{\n\t"vars": {"n": 1e3}, "nodes": ${nodes}, "edges": [{"source": "a", "target": "z"}]}`;
  expect((await play("g.json", { read: () => text })).report.output).toBe("1000.0");
  expect((await play("g.yaml", { read: () => text })).report.output).toBe("1e3");
  expect((await play(JSON.parse(text))).report.output).toBe("1000");
});

test.each([
  ["\\bété\\b", "répété 😀 ÉTÉ", 9],
  ["\\d", "x٣", 1],
  ["(?a)\\w", "é_", 1],
  ["^b$", "a\rb\nb", 4],
  ["a{,2}b", "aaab", 1],
  ["a{x}", "a{x}", 0],
  ["(?-i:A)b", "aB AB", 3],
  ["(?>a+)a", "aaa", undefined],
  ["a++b", "aab", 0],
  ["(a)?b\\1", "b", undefined],
  ["(<)?x(?(1)>|!)", "<x x!", 3],
  ["(?<!no )way", "no way, my way", 11],
  ["[]a](?#remark)\\101", "]a", 0],
  ["(a*)*b", "aac", undefined],
  ["(a+)+$", `${"a".repeat(5000)}!`, undefined],
])("the pattern %s", async (source, input, offset) => {
  const { output } = (await play(pattern(source), { input })).report;
  expect(output).toBe(
    offset === undefined
      ? "no rule matched (1 tried); using default"
      : `rule 1: matches /${source}/ at ${offset}`,
  );
});

test.each(["(?<x>a)", "(?<=a+)b", "a(?i)b", "a**", "[b-a]", "\\p{L}", "(a\\1)", "a)", "[a", "(a{999}){999}"])(
  "the pattern %s is refused",
  async (source) => {
    expect(await diagnose(pattern(source))).toMatchObject([{ code: "invalid-pattern", line: 3 }]);
  },
);

test("a pattern that backtracks without end fails the run at its time limit", async ({ onTestFinished }) => {
  let now = Date.now();
  const clock = vi.spyOn(Date, "now").mockImplementation(() => (now += 100));
  onTestFinished(() => clock.mockRestore());
  const { result } = await play(pattern("(a+)+\\1b"), { input: "a".repeat(60) });
  expect(result.error).toMatchObject({ code: "slow-pattern", node: "g" });
});

test.each([
  ["contains: ΟΔΟΣ", "η οδος", "rule 1: contains 'ΟΔΟΣ'"],
  ['contains: "\\"a\'\\tb"', "\"a'\tb", "rule 1: contains '\"a\\'\\tb'"],
  ["equals: yes", "yes", "no rule matched (1 tried); using default"],
  ["equals: yes", "\u0085true ", "rule 1: equals 'True'"],
])("the rule %s", async (rule, input, reason) => {
  expect((await play(matching(rule), { input })).report.output).toBe(reason);
});

test.each([
  ["true", "True"],
  ["2.0", "2.0"],
  ['[1, \\"a\\"]', "[1, 'a']"],
  ["null", undefined],
])("the label of %s", async (json, label) => {
  const graph = chain(["id: a, prompt: p, label_from: data.v, output_schema: {type: object}"]);
  const { report } = await play(graph, { mock: JSON.parse(`{"a": ["{\\"v\\": ${json}}"]}`) });
  expect(report.results.a.label).toBe(label);
});
