import { parseDocument } from "@graph/spec";
import { expect, test } from "vitest";
import { Draft } from "../src/design/draft/draft.ts";
import { merge } from "../src/design/draft/merge.ts";
import * as codecs from "../src/design/forms/codecs.ts";

const BASE = "graph: 1\nnodes:\n  a:\n    prompt: One\n  b:\n    prompt: Two\n";
const open = (text = BASE): Draft => new Draft("g.yaml", { text, revision: "0" });

test.each<[string, string, string, string, string | undefined]>([
  ["neighbouring lines", "a: 1\nb: 2\n", "a: 3\nb: 2\n", "a: 1\nb: 4 # why\n", "a: 3\nb: 4 # why\n"],
  ["one line", '{"a":1,"b":2}', '{"a":3,"b":2}', '{"a":1,"b":4}', '{"a":3,"b":4}'],
  ["the end", BASE, `${BASE}  c: {}\n`, `${BASE}name: n\n`, `${BASE}  c: {}\nname: n\n`],
  ["the same, alike", "a: 1\nb: 2\nc: 3\n", "a: 5\nb: 2\nc: 4\n", "a: 5\nb: 2\nc: 3\n", "a: 5\nb: 2\nc: 4\n"],
  ["one value", "a: x y\n", "a: w y\n", "a: x z\n", undefined],
  [
    "a node that one deletes",
    BASE,
    BASE.replace("  b:\n    prompt: Two\n", ""),
    `${BASE}    title: B\n`,
    undefined,
  ],
])("two changes to %s", (_, base, mine, theirs, merged) => {
  expect(merge(base, mine, theirs)).toBe(merged);
});

test("every step either has each change from disk, or knows that it lacks one", () => {
  const draft = open();
  draft.set(["nodes", "a", "prompt"], "Mine");
  draft.set(["name"], "n");
  draft.markSaved(draft.version, "1");
  draft.follow({ text: draft.state.text.replace("Two", "Disk"), revision: "2" });
  draft.follow({ text: draft.state.text.replace("Mine", "Theirs"), revision: "3" });
  draft.undo();
  expect(draft.version).toMatchObject({
    text: BASE.replace("One", "Theirs").replace("Two", "Disk"),
    missed: [],
  });
  draft.undo();
  expect([draft.state.text, draft.state.missed.length]).toEqual([BASE.replace("Two", "Disk"), 1]);
  draft.markSaved(draft.version, "4");
  expect(draft.state.missed).toEqual([]);
});

test.each(["", "nodes: [", BASE.replace("One", "Other")])(
  "a file that was %j for a moment is no conflict",
  (passing) => {
    const draft = open();
    draft.set(["nodes", "a", "prompt"], "Mine");
    draft.follow({ text: passing, revision: "1" });
    expect(draft.state.missed).toHaveLength(1);
    draft.follow({ text: BASE.replace("Two", "Disk"), revision: "2" });
    expect(draft.version).toMatchObject({
      text: BASE.replace("One", "Mine").replace("Two", "Disk"),
      missed: [],
    });
  },
);

test("typing that is held goes with its node, and comes back on undo", () => {
  const draft = open();
  draft.enter({ path: ["nodes", "a", "units"], label: "Units", text: "1,5" }, () =>
    codecs.number.read("1,5"),
  );
  draft.set(["nodes", "a"], undefined);
  expect(draft.state.held).toEqual([]);
  draft.undo();
  expect(draft.state.held).toMatchObject([{ text: "1,5" }]);
  draft.undo();
  expect(draft.version).toEqual({ text: BASE, held: [], missed: [] });
});

const TEXTS = [
  "$2",
  "8,000",
  "0,5",
  "1.10",
  "007",
  "no",
  "null",
  "~",
  "1e3",
  "0x10",
  "-0",
  ".5",
  "a: b",
  "# x",
];

test.each([
  ...TEXTS,
  "[Approved]",
  "[a] {{ x }}",
  "{name}",
  '"q"',
  "[1.10]",
  "- x",
  "*a",
  "<<",
  " x ",
  "True",
])("%s stays text as a value, an item and a key", (typed) => {
  const draft = open("v: old\nflow: { v: old }\nk: 1\n");
  draft.set(["v"], codecs.value.read(typed));
  draft.set(["flow", "v"], codecs.value.read(typed, 1));
  draft.set(["list"], codecs.lines(codecs.word).read(typed));
  draft.edit([{ op: "rename", path: ["k"], to: typed }]);
  expect(draft.get([])).toEqual({ v: typed, flow: { v: typed }, list: [typed], [typed]: 1 });
});

test.each(["[a] {{ x }}", "[1, 2", "{ v: 1.10 }", "[007]", "[a] # x", "[a]: [b]", "{ a: 1, a: 2 }"])(
  "%s is an error in place of a list",
  (typed) => expect(() => codecs.value.read(typed, [])).toThrow(),
);

test("an argument that the file spells 3.10 is shown so", () => {
  const { document } = parseDocument("command: [python, 3.10, 5]", "g.yaml");
  expect(codecs.lines(codecs.word).show(codecs.spelt(document, ["command"]))).toBe("python\n3.10\n5");
});

test("a point that may group thousands is asked about, and any other is a fraction's", () => {
  expect(() => codecs.number.read("8.000")).toThrow("8000 or 8.");
  expect(() => codecs.number.read("12.500")).toThrow("12500 or 12.5.");
  expect(["0.500", "1.125", "2.50"].map((typed) => codecs.number.read(typed))).toEqual([0.5, 1.125, 2.5]);
});
