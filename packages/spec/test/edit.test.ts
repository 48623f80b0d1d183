import { readdirSync, readFileSync } from "node:fs";
import { check, type Json, parseDocument } from "@graph/spec";
import { type Edit, editSource, renameNode } from "@graph/spec/edit";
import { valueAt } from "@graph/spec/internal";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseDocument as parseYaml } from "yaml";

type Path = (string | number)[];
const read = (text: string): Json => parseDocument(text, "g.yaml").document?.value as Json;
const examples = new URL("../../../examples/", import.meta.url);
const EXAMPLES = readdirSync(examples, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".graph.yaml"))
  .sort()
  .map((file) => readFileSync(new URL(file, examples), "utf8"));

const ODD = `# 見出し
graph: 1   # version
vars:
    quoted: 'it''s'  # single
    empty:
    folded: >
        one two
        three
    list:
    - a  # first
    # between
    - { b: 1, c: [2, 3] }
    -   d: 4
        e: |
            text
    tall: [
        x, # ex
        y
    ]
        # stray
nodes: { a: { type: output, value: "x" } }`;
const ANCHORED = `graph: 1
x-base: &base # shared
  type: agent
  prompt: &ask "Improve {{ results.a }}"
nodes:
  a:
    <<: *base
    next: b # onwards
  b: *base
  c: { type: agent, prompt: *ask }
`;

const json = EXAMPLES.slice(0, 3).flatMap((text) =>
  [2, "\t", 0].map((gap) => JSON.stringify(read(text), null, gap)),
);
const files = fc
  .tuple(
    fc.oneof(fc.constantFrom(...EXAMPLES), fc.constant(ODD), fc.constantFrom(...json)),
    fc.boolean(),
    fc.boolean(),
  )
  .map(([text, crlf, bom]) => (bom ? "\uFEFF" : "") + (crlf ? text.replaceAll("\n", "\r\n") : text));
const awkward = [
  "",
  " a",
  "a: b",
  "# c",
  "1",
  "null",
  "a, b",
  "{{ x }}",
  "l1\nl2\n",
  "l1\n  l2",
  "\n",
  "'",
  "é 字",
  "- x",
  "$&",
];
const word = fc.oneof(
  fc.constantFrom(...awkward),
  fc.string(),
  fc.integer(),
  fc.boolean(),
  fc.constant(null),
);
const key = fc.constantFrom("k", "a b", "1", "x: y", "true");
const value: fc.Arbitrary<Json> = fc.letrec<{ any: Json }>((tie) => ({
  any: fc.oneof(
    { maxDepth: 2 },
    word,
    fc.array(tie("any"), { maxLength: 3 }),
    fc.dictionary(key, tie("any"), { maxKeys: 3, noNullPrototype: true }),
  ),
})).any;
const options = { seed: 24, numRuns: Number(process.env.RANDOM_GRAPHS ?? 100) };

function paths(inner: Json, path: Path = []): Path[] {
  if (typeof inner !== "object" || inner === null) return [];
  return Object.entries(inner).flatMap(([name, each]) => {
    const here = [...path, Array.isArray(inner) ? Number(name) : name];
    return [here, ...paths(each, here)];
  });
}

/** What the edit means, on plain data. */
function applied(root: Json, edit: Edit): Json {
  const copy = structuredClone(root);
  const parent = valueAt(copy, edit.path.slice(0, -1)) as Record<string, Json>;
  const step = edit.path.at(-1) as string;
  if (edit.op === "set") parent[step] = edit.value;
  else if (Array.isArray(parent))
    parent.splice(Number(step), ...((edit.op === "insert" ? [0, edit.value] : [1]) as [number]));
  else {
    if (edit.op === "rename") parent[edit.to] = parent[step] as Json;
    delete parent[step];
  }
  return copy;
}

describe("the file stays the user's", () => {
  it("gives identical bytes when every value is set to what it is", () => {
    fc.assert(
      fc.property(fc.oneof(files, fc.constant(ANCHORED)), (text) => {
        const root = read(text);
        const edits = paths(root).map(
          (path): Edit => ({ op: "set", path, value: valueAt(root, path) as Json }),
        );
        expect(editSource(text, edits)).toBe(text);
      }),
      { ...options, numRuns: 30 },
    );
  });

  it("changes one line for one value, and keeps its comment, anchor and line end", () => {
    const anchored = fc.constantFrom(ANCHORED, ANCHORED.replaceAll("\n", "\r\n"));
    const line = word.filter((each) => !String(each).includes("\n"));
    fc.assert(
      fc.property(fc.oneof(files, anchored), fc.nat(), line, (text, pick, fresh) => {
        const root = read(text);
        const tree = parseYaml(text, { stringKeys: true });
        // What an alias brings in, or passes on, needs a line of its own to differ.
        const isInherited = (path: Path): boolean =>
          !tree.hasIn(path) || (text.includes("*base") && /^nodes,(b|a,[tp])/.test(`${path}`));
        const leaves = paths(root).filter(
          (path) => !(valueAt(root, path) instanceof Object) && !isInherited(path),
        );
        const path = leaves[pick % leaves.length] as Path;
        const old = valueAt(root, path);
        const wanted = typeof old === "string" && old.includes("\n") ? old.replace(/\w+/, "changed") : fresh;
        fc.pre(wanted !== old);
        const edited = editSource(text, [{ op: "set", path, value: wanted }]);
        const [before, after] = [text.split("\n"), edited.split("\n")];
        expect(valueAt(read(edited), path)).toBe(wanted);
        expect(after).toHaveLength(before.length);
        const changed = before.flatMap((each, at) => (each === after[at] ? [] : [[each, after[at]]]));
        expect(changed).toHaveLength(1);
        for (const kept of changed[0]?.[0]?.match(/^\uFEFF| &\w+| +# \w+|\r$/g) ?? [])
          expect(changed[0]?.[1]).toContain(kept);
      }),
      options,
    );
  });

  it("means what the edits mean, in the file's own syntax", () => {
    const steps = fc.array(fc.tuple(fc.nat(), fc.nat(3), value), { minLength: 1, maxLength: 4 });
    fc.assert(
      fc.property(files, steps, (original, picks) => {
        let text = original;
        for (const [pick, kind, fresh] of picks) {
          const root = read(text);
          const tree = parseYaml(text, { stringKeys: true });
          // A change inside an anchor reaches its aliases, which plain data does not have.
          const isShared = (path: Path): boolean =>
            path.some((_, at) => Object(tree.getIn(path.slice(0, at), true)).anchor);
          const all = paths(root).filter((path) => !isShared(path));
          const path = all[pick % all.length] as Path;
          const inList = typeof path.at(-1) === "number";
          const edits: Edit[] = [
            { op: "set", path, value: fresh },
            { op: "remove", path },
            inList ? { op: "insert", path, value: fresh } : { op: "rename", path, to: `new ${text.length}` },
            { op: "set", path: inList ? path : [...path.slice(0, -1), "added"], value: fresh },
          ];
          text = editSource(text, [edits[kind] as Edit]);
          expect(read(text)).toEqual(applied(root, edits[kind] as Edit));
        }
        if (/^\uFEFF?\{/.test(original)) expect(JSON.parse(text.replace("\uFEFF", ""))).toEqual(read(text));
        if (original.includes("\r\n")) expect(text).not.toMatch(/(?<!\r)\n/);
        expect(text.startsWith("\uFEFF")).toBe(original.startsWith("\uFEFF"));
        for (const comment of original.match(/^#.*/gm) ?? []) expect(text).toContain(comment);
      }),
      options,
    );
  });
});

describe("anchors", () => {
  it("overrides a merged key where it is used", () => {
    const edited = editSource(ANCHORED, [{ op: "set", path: ["nodes", "a", "prompt"], value: "Own" }]);
    expect(edited).toBe(ANCHORED.replace("# onwards\n", "# onwards\n    prompt: Own\n"));
  });

  it.each<Edit>([
    { op: "set", path: ["nodes", "b", "next"], value: "c" },
    { op: "remove", path: ["nodes", "a", "prompt"] },
    { op: "remove", path: ["x-base"] },
    { op: "set", path: ["x-base"], value: "" },
    { op: "set", path: ["nodes", "c", "prompt"], value: "Own" },
  ])("changes nothing else by $op at $path", (edit) => {
    expect(read(editSource(ANCHORED, [edit]))).toEqual(applied(read(ANCHORED), edit));
  });

  it("renames a reference at its anchor", () => {
    expect(renameNode(ANCHORED, "a", "z")).toBe(
      ANCHORED.replace("results.a", "results.z").replace("  a:", "  z:"),
    );
  });
});

describe("renaming a node", () => {
  it("leaves every example as valid as it was, and can be taken back", async () => {
    const codes = async (text: string): Promise<string[]> =>
      (await check(text)).diagnostics.map(({ code }) => code);
    for (const text of EXAMPLES) {
      const ids = Object.keys(valueAt(read(text), ["nodes"]) as object);
      expect(await codes(ids.reduce((each, id) => renameNode(each, id, `${id}-2`), text))).toEqual(
        await codes(text),
      );
      expect(renameNode(renameNode(text, ids[0] as string, "other"), "other", ids[0] as string)).toBe(text);
    }
  });

  it("leaves prose, literals, choices and an inline child's own nodes", () => {
    const text = (id: string): string => `graph: 1
start: [${id}]
nodes:
  ${id}:
    type: gate
    prompt: results.a {{ results.${id} + "results.a" + results.ab + state.results.a }}
    rules: [{ if: 'received["${id}"] != null', choice: a }]
    next: { a: { to: ${id}, description: a } }
  ab: { type: graph, reset: ${id}, nodes: { a: { type: output, value: "{{ results.a }}" } } }
`;
    expect(renameNode(text("a"), "a", "z")).toBe(text("z"));
  });

  it("refuses an id that is taken or malformed, and text that does not parse", () => {
    expect(() => renameNode(ANCHORED, "a", "b")).toThrow('there is a "b" already');
    expect(() => renameNode(ANCHORED, "a", "b c")).toThrow("An id has letters");
    expect(() => renameNode("a: [", "a", "b")).toThrow("not valid YAML");
  });
});
