import { expect, test } from "vitest";
import { checkWith, graph } from "./checking.ts";

const STATE = "state: { f: string, log: { type: [string], reduce: append }, chat: { reduce: messages } }";
const PROOFS = ["stuck-join", "write-conflict", "racy-read", "unbounded-loop"];

const step = (id, next, rest = "") => `${id}: { type: code, next: ${next}, ${rest} }`;
const writer = (id, next, rest = "") => step(id, next, `set: { f: x }, ${rest}`);
const reader = (id, next, path) => step(id, next, `with: { seen: "{{ ${path} }}" }`);
const brake = (id, again, done, rest = "") =>
  step(id, `{ again: ${again}, done: ${done} }`, `on_exhausted: done, ${rest}`);

/** Each finding as its code and the nodes on the lines that it shows. */
async function findings(nodes) {
  const { diagnostics } = await checkWith(graph(nodes, STATE));
  const nodeOn = ({ sourceLine }) => /\w+/.exec(sourceLine)[0];
  return diagnostics
    .filter(({ code, severity }) => PROOFS.includes(code) || severity === "error")
    .map((found) => [found.code, ...[found, ...(found.related ?? [])].map(nodeOn)].join(" "));
}

test.each(
  Object.entries({
    "a chain": [writer("a", "b"), writer("b", "c"), reader("c", "[]", "state.f + results.a")],
    "exclusive branches": [
      step("g", "{ l: a, r: b }"),
      writer("a", "j"),
      writer("b", "j"),
      writer("j", "[]"),
    ],
    "a node and its failure route": [
      writer("a", "b", "on_failure: { next: c }"),
      writer("b", "[]"),
      writer("c", "[]"),
    ],
    "exclusive branches beside a third": [
      step("s", "[g, other]"),
      step("other", "[]"),
      step("g", "{ l: a, r: b }"),
      writer("a", "[]"),
      writer("b", "[]"),
    ],
    "verdicts that a shortcut and a review both lead to": [
      step("pre", "{ yes: accept, no: reject, unsure: [x, y] }"),
      step("x", "judge"),
      step("y", "judge"),
      step("judge", "{ yes: accept, no: reject }"),
      writer("accept", "[]"),
      writer("reject", "[]"),
    ],
    "one branch and the join that waits for it": [
      step("s", "[a, b]"),
      writer("a", "j"),
      step("b", "j"),
      writer("j", "[]"),
    ],
    "any after exclusive branches": [
      step("g", "{ l: a, r: b }"),
      writer("a", "j"),
      writer("b", "j"),
      writer("j", "[]", "join: any"),
    ],
    "the passes of a loop": [writer("a", "b"), writer("b", "g"), brake("g", "a", "z"), writer("z", "[]")],
    "a loop whose head takes any message": [
      writer("a", "g", "join: any"),
      brake("g", "a", "z", "set: { f: x }"),
      writer("z", "[]"),
    ],
    "the exit of a loop that also notifies": [
      writer("a", "[g, note]"),
      step("note", "[]"),
      brake("g", "a", "z"),
      writer("z", "[]"),
    ],
    "the exits of a loop with a fork": [
      step("a", "[x, y]"),
      writer("x", "g"),
      step("y", "g"),
      step("g", "{ again: a, ship: p, drop: q }", "on_exhausted: drop"),
      writer("p", "[]"),
      writer("q", "[]"),
    ],
    "a loop with a second entry that it waits for": [
      step("s", "[draft, research]"),
      step("research", "critic"),
      writer("draft", "critic"),
      reader("critic", "g", "results.research + results.draft"),
      brake("g", "draft", "z"),
      writer("z", "[]"),
    ],
    "parallel appends": [
      step("s", "[a, b]"),
      step("a", "[]", "set: { log: x }"),
      step("b", "[]", "set: { log: y }"),
    ],
    "parallel reads": [
      writer("s", "[a, b]"),
      reader("a", "[]", "state.f"),
      reader("b", "[]", "state.f + results.s"),
    ],
    "a map that sets from its result": [
      "m: { type: map, over: [1, 2], each: { type: code }, set: { f: x } }",
    ],
    "all after a fork": [
      step("s", "[a, b]"),
      step("a", "j", "on_failure: skip"),
      step("b", "j"),
      step("j", "[]", "join: all"),
    ],
    "all after branches that met again": [
      step("s", "[g, b]"),
      step("g", "{ l: l, r: r }"),
      step("l", "m"),
      step("r", "m"),
      step("m", "j"),
      step("b", "j"),
      step("j", "[]", "join: all"),
    ],
    "all after a loop": [
      step("s", "[a, b]"),
      step("a", "g"),
      brake("g", "a", "j"),
      step("b", "j"),
      step("j", "[]", "join: all"),
    ],
    "all in a loop": [
      step("s", "[a, b]"),
      step("a", "j"),
      step("b", "j"),
      brake("j", "s", "[]", "join: all"),
    ],
    "all after a fork on each pass": [
      step("s", "[g, a, b]"),
      brake("g", "s", "[]"),
      step("a", "j"),
      step("b", "j"),
      step("j", "[]", "join: all"),
    ],
    "an inner loop that the outer gate renews": [
      step("w", "in"),
      brake("in", "w", "out"),
      brake("out", "w", "[]", "reset: in"),
    ],
    "a reset on a branch after the inner loop": [
      step("w", "in"),
      brake("in", "w", "[r, x]"),
      step("r", "out", "reset: in"),
      step("x", "out"),
      brake("out", "w", "[]"),
    ],
  }),
)("no alarm for %s", async (_, nodes) => {
  expect(await findings(nodes)).toEqual([]);
});

const FORK = step("s", "[a, b]");

test.each([
  ["two branches", [FORK, writer("a", "[]"), writer("b", "[]")], "write-conflict b a"],
  ["a handler's writes", [FORK, step("a", "[]", "writes: [f]"), writer("b", "[]")], "write-conflict b a"],
  [
    "a child's writes",
    [FORK, "a: { type: graph, share: [f], nodes: { c: { type: code, set: { f: x } } } }", writer("b", "[]")],
    "write-conflict b a",
  ],
  [
    "a map's items",
    ["m: { type: map, over: [1, 2], each: { type: code, set: { f: x } } }"],
    "write-conflict m m",
  ],
  [
    "the children of a map's items",
    [
      "m: { type: map, over: [1, 2], each: { type: graph, share: [f], nodes: { c: { type: code, writes: [f] } } } }",
    ],
    "write-conflict m m",
  ],
  [
    "a join that does not wait",
    [FORK, step("a", "j"), writer("b", "j"), writer("j", "[]", "join: any")],
    "write-conflict j b",
  ],
  [
    "a loop and what it notifies",
    [writer("a", "[g, note]"), writer("note", "[]"), brake("g", "a", "[]")],
    "write-conflict note a",
  ],
  ["a sibling's result", [FORK, reader("a", "[]", "results.b"), step("b", "[]")], "racy-read a b"],
  ["all results", [FORK, step("a", "[]"), reader("b", "[]", "results")], "racy-read b a"],
  [
    "a sibling's appends",
    [FORK, step("a", "[]", "set: { log: x }"), reader("b", "[]", "state.log")],
    "racy-read b a",
  ],
  [
    "a history",
    [FORK, "a: { type: agent, history: chat }", "b: { type: agent, history: chat, history_write: false }"],
    "racy-read b a",
  ],
  [
    "a child's read",
    [
      FORK,
      writer("a", "[]"),
      'b: { type: graph, share: [f], nodes: { c: { type: output, value: "{{ state.f }}" } } }',
    ],
    "racy-read b a",
  ],
  [
    "exclusive senders",
    [step("g", "{ l: a, r: b }"), step("a", "j"), step("b", "j"), step("j", "[]", "join: all")],
    "stuck-join j a b",
  ],
  [
    "an optional sender",
    [FORK, step("a", "j"), step("b", "{ go: j, stop: [] }"), step("j", "[]", "join: all")],
    "stuck-join j a b",
  ],
  [
    "a sender that may fail",
    [FORK, step("a", "j"), step("b", "j", "on_failure: { next: [] }"), step("j", "[]", "join: all")],
    "stuck-join j a b",
  ],
  ["a head", [step("s", "a"), step("a", "g", "join: all"), brake("g", "a", "[]")], "stuck-join a s g"],
  [
    "a reset beside its loop",
    [step("w", "[in, r]"), brake("in", "w", "[]"), step("r", "out", "reset: in"), brake("out", "w", "[]")],
    "unbounded-loop r in",
  ],
])("finds the fault in %s, and shows both places", async (_, nodes, finding) => {
  expect(await findings(nodes)).toEqual([finding]);
});

test("the branches of a choice exclude each other beside other work, but not what that work also starts", async () => {
  const branches = [writer("a", "a2"), writer("a2", "[]"), writer("b", "b2"), writer("b2", "[]")];
  const nodes = (other) => [step("s", "[o, g]"), step("o", other), step("g", "{ l: a, r: b }"), ...branches];
  expect(await findings(nodes("[]"))).toEqual([]);
  expect(await findings(nodes("a2"))).toEqual(["write-conflict b a2", "write-conflict b2 a2"]);
});

test.each([
  ["sends once", "[]", "", 'add "r" to the "next" of "w"'],
  ["sends twice", "r", "join: any", 'pass the value in its result and read "previous"'],
])("the advice on a racy read fits a writer that %s", async (_, next, join, advice) => {
  const senders = join ? [step("a", "w"), step("b", "w")] : [step("a", "w"), step("b", "r")];
  const nodes = [step("s", "[a, b]"), ...senders, writer("w", next, join), reader("r", "[]", "state.f")];
  const { diagnostics } = await checkWith(graph(nodes, STATE));
  expect(diagnostics.find(({ code }) => code === "racy-read")?.message).toContain(advice);
});
