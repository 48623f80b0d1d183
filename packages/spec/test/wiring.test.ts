import { expect, test } from "vitest";
import { checkWith, graph, planOf, problemsOf } from "./checking.ts";

const step = (id: string, next: string, more = ""): string => `${id}: { type: code, next: ${next}, ${more} }`;
const gate = (id: string, again: string, out: string, more = "on_exhausted: out"): string =>
  `${id}: { type: gate, default: again, next: { again: ${again}, out: ${out} }, ${more} }`;

test.each([
  ["a diamond has none", [step("a", "[b, c]"), step("b", "d"), step("c", "d"), step("d", "[]")], []],
  ["a node can loop by itself", [gate("g", "g", "[]")], [{ head: "g", nodes: ["g"] }]],
  [
    "the head is the entry, wherever it is in the file",
    [step("in", "work"), gate("g", "work", "[]"), step("work", "g")],
    [{ head: "work", nodes: ["g", "work"] }],
  ],
  [
    "of several entries, the first in the file is the head",
    [step("in", "[work, g]"), gate("g", "work", "[]"), step("work", "g")],
    [{ head: "g", nodes: ["g", "work"] }],
  ],
  [
    "an inner loop follows the one around it",
    [
      step("plan", "work"),
      step("work", "inner"),
      gate("inner", "work", "outer"),
      gate("outer", "plan", "[]"),
    ],
    [
      { head: "plan", nodes: ["plan", "outer"] },
      { head: "work", nodes: ["work", "inner"], parent: 0 },
    ],
  ],
  [
    "two ways back to one head are one loop",
    [step("work", "one"), gate("one", "work", "two"), gate("two", "work", "[]")],
    [{ head: "work", nodes: ["work", "one", "two"] }],
  ],
  [
    "a failure route is an edge",
    [step("work", "[]", "on_failure: { next: g }"), gate("g", "work", "[]")],
    [{ head: "work", nodes: ["work", "g"] }],
  ],
])("loops: %s", async (_, nodes, loops) => {
  expect((await planOf(graph(nodes))).loops).toEqual(loops);
});

test.each([
  ["a plain cycle", [step("a", "b"), step("b", "a")], "a"],
  ["a gate without a bound", [step("a", "g"), gate("g", "a", "[]", "")], "g"],
  ["max_visits alone", [step("a", "g"), gate("g", "a", "[]", "max_visits: 2")], "g"],
  [
    "an exhausted choice that leads back",
    [step("a", "g"), gate("g", "a", "[]", "on_exhausted: again")],
    "again",
  ],
  ["a reset from inside", [step("a", "g", "reset: [g]"), gate("g", "a", "[]")], "[g]"],
  ["a node's failure route to itself", [step("a", "[]", "on_failure: { next: a }")], "a"],
  [
    "the bound's own failure route",
    [gate("g", "g", "[]", "on_exhausted: out, on_failure: { next: g }")],
    "out",
  ],
  ["a way round the bound", [step("a", "[g, b]"), step("b", "a"), gate("g", "a", "[]")], "a"],
  ["a pinned exit", [gate("g", "g", "[]", "pinned: out")], "g"],
  [
    "two bounds that reset each other",
    [
      gate("g", "g", "h", "on_exhausted: out, reset: [h]"),
      gate("h", "g", "[]", "on_exhausted: out, reset: g"),
    ],
    "g",
  ],
])("unbounded: %s", async (_, nodes, at) => {
  expect(await problemsOf(graph(nodes))).toEqual([`unbounded-loop ${at}`]);
});

test("an outer loop may renew an inner one", async () => {
  const nodes = [
    step("plan", "inner", "reset: inner"),
    gate("inner", "inner", "outer"),
    gate("outer", "plan", "[]"),
  ];
  expect(await problemsOf(graph(nodes))).toEqual([]);
});

test("each unbounded loop is reported", async () => {
  expect(await problemsOf(graph([step("a", "[a, b]"), step("b", "b")]))).toEqual([
    "unbounded-loop a",
    "unbounded-loop b",
  ]);
});

test("a node that nothing starts is unreachable, and so are those behind it", async () => {
  const nodes = [step("a", "[]"), step("b", "c"), step("c", "[]")];
  const { diagnostics } = await checkWith(graph(nodes));
  expect(diagnostics).toMatchObject([
    { code: "unreachable-node", line: 4, message: expect.stringContaining('Nothing leads to "b"') },
    { code: "unreachable-node", line: 5, message: expect.stringContaining("Only nodes that cannot run") },
  ]);
  expect(await problemsOf(graph(nodes, "start: [a, b]"))).toEqual([]);
});

test("behind a name that is like no node, only the first node that is cut off is reported", async () => {
  const nodes = [step("a", "elsewhere"), step("b", "c"), step("c", "[]")];
  expect(await problemsOf(graph(nodes))).toEqual(["unknown-node elsewhere", "unreachable-node b"]);
});
