import { check } from "@graph/spec";
import { expect, test } from "vitest";
import { checkWith, graph, planOf } from "./checking.ts";

const SIZE = 10_000;
const times = (count: number, line: (at: number) => string): string[] =>
  Array.from({ length: count }, (_, at) => line(at));
const codesOf = async (source: string): Promise<string[]> =>
  (await checkWith(source)).diagnostics.map(({ code }) => code);

test("a long chain with numeric ids, each node typed from the next", async () => {
  const nodes = times(
    SIZE,
    (at) => `${at}: { type: transform, value: "{{ results['${at + 1}'] }}", next: ${at + 1} }`,
  );
  const plan = await planOf(graph([...nodes, `${SIZE}: { type: output }`]));
  expect(plan.nodes).toHaveLength(SIZE + 1);
});

test("a long loop that reads memory", async () => {
  const nodes = times(SIZE, (at) => `n${at}: { type: transform, value: "{{ memory.m }}", next: n${at + 1} }`);
  const gate = `n${SIZE}: { type: gate, default: again, on_exhausted: out, next: { again: n0, out: [] } }`;
  expect((await planOf(graph([...nodes, gate]))).loops.map(({ nodes }) => nodes.length)).toEqual([SIZE + 1]);
});

test("a mistake in each of many nodes", async () => {
  const nodes = times(SIZE, (at) => `n${at}: { type: code, nxt: ${at + 1 < SIZE ? `n${at + 1}` : "[]"} }`);
  expect(await codesOf(graph(nodes))).toEqual(Array(SIZE).fill("unknown-key"));
});

/** Each gate can step back to the one before, so each opens another loop. */
const ladder = (size: number): string =>
  graph(
    times(size, (at) => {
      const next = `{ back: n${Math.max(0, at - 1)}, on: ${at + 1 < size ? `n${at + 1}` : "[]"} }`;
      return `n${at}: { type: gate, default: on, on_exhausted: on, next: ${next} }`;
    }),
  );

test("loops nest deeply, up to a limit", async () => {
  expect((await planOf(ladder(257))).loops).toHaveLength(256);
  expect(await codesOf(ladder(258))).toEqual(["too-large"]);
});

test("children nest deeply, up to a limit", async () => {
  const nested = (depth: number): ReturnType<typeof check> => {
    const read = (path: string): string =>
      graph(Number(path) < depth ? `c: { type: graph, file: "${Number(path) + 1}" }` : "a: { type: output }");
    return check(read("0"), { file: "0", read });
  };
  expect(await nested(200)).toMatchObject({ plan: { name: "0" }, diagnostics: [] });
  expect((await nested(SIZE)).diagnostics).toMatchObject([{ code: "too-large" }]);
});

test.each([
  ["lists", `${"[".repeat(SIZE)}${"]".repeat(SIZE)}`, "too-large"],
  ["brackets in an expression", `"{{ ${"(".repeat(SIZE)}1${")".repeat(SIZE)} }}"`, "invalid-expression"],
])("%s nested without end are refused", async (_, value, code) => {
  expect(await codesOf(graph(`a: { type: output, value: ${value} }`))).toEqual([code]);
});
