import { expect, test } from "vitest";
import { checkWith, graph } from "./checking.ts";

const ask = (next: string, more = ""): string =>
  `ask: { type: human, prompt: Go?, next: { ${next} }, ${more} }`;
const step = (id: string, next: string): string => `${id}: { type: code, next: ${next} }`;
const DONE = "done: { type: output, value: Done }";

async function deadEnds(nodes: string[], ...top: string[]): Promise<string[]> {
  const { plan, diagnostics } = await checkWith(graph(nodes, ...top));
  expect(plan, diagnostics[0]?.message).toBeDefined();
  return diagnostics
    .filter(({ code }) => code === "no-output")
    .map(({ message }) => message.split(",")[0] ?? "");
}

test.each<[string, string[]]>([
  ['If "ask" chooses "yes"', [ask("yes: [], no: done"), DONE]],
  ['If "ask" chooses "yes"', [ask("yes: a, no: done"), step("a", "b"), step("b", "[]"), DONE]],
  ['If "ask" chooses "yes"', [ask("yes: [], no: done"), "done: { type: output, fail: No }"]],
  [
    'If "ask" chooses "no"',
    [step("a", "[b, c]"), step("b", "ask"), step("c", "ask"), ask("yes: done, no: []"), DONE],
  ],
  ['If "ask" chooses "no"', [step("a", "[b, ask]"), step("b", "[]"), ask("yes: done, no: []"), DONE]],
  [
    'If "ask" chooses "stop"',
    [step("a", "ask"), ask("again: a, yes: done, stop: []", "on_exhausted: stop"), DONE],
  ],
  ['If "a" succeeds', ["a: { type: code, next: b, on_failure: { next: done } }", step("b", "[]"), DONE]],
  ['If "a" fails', ["a: { type: code, next: done, on_failure: { next: b } }", step("b", "[]"), DONE]],
  ['If "ask" chooses "no"', [step("a", "{ p: done, q: ask }"), ask("yes: done, no: []"), DONE]],
])("%s, the run must fail, and the graph stays valid (%#)", async (expected, nodes) => {
  expect(await deadEnds(nodes)).toEqual([expected]);
});

test.each<[string, string[], string?]>([
  ["there is no output node", [ask("yes: [], no: []")]],
  ["a branch beside it gives the output", [step("a", "[ask, done]"), ask("yes: done, no: []"), DONE]],
  [
    "a branch before it may have sent to it",
    [step("a", "[ask, b]"), step("b", "{ p: ask, q: done }"), ask("yes: done, no: []"), DONE],
  ],
  ["a second start gives it", [ask("yes: done, no: []"), step("a", "done"), DONE], "start: [ask, a]"],
  ["it was given before", ["first: { type: output, next: ask }", ask("yes: done, no: []"), DONE]],
  ["one of its targets leads on", [ask("yes: [a, done]"), step("a", "[]"), DONE]],
  [
    "another visit may choose otherwise",
    [step("a", "[b, c]"), step("b", "ask"), step("c", "ask"), ask("yes: done, no: []", "join: any"), DONE],
  ],
])("a choice may end its branch if %s", async (_, nodes, top = "") => {
  expect(await deadEnds(nodes, top)).toEqual([]);
});
