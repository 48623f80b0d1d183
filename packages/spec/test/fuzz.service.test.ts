import { formatDiagnostic } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { compileValue, type Scope } from "@graph/spec/plan";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { checkWith, everyKey, everyKeyFiles, graph } from "./checking.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.RANDOM_GRAPHS ?? 150) };

async function expectVerdict(source: string | object): Promise<void> {
  const { plan, diagnostics } = await checkWith(source, everyKeyFiles);
  expect(plan === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
  for (const diagnostic of diagnostics) {
    expect(diagnostic.column).toBeLessThanOrEqual(diagnostic.sourceLine.length + 1);
    expect(formatDiagnostic(diagnostic)).not.toMatch(/undefined|\[object |Cannot read properties/);
  }
}

test("damaged text gives a plan or diagnostics", async () => {
  const piece = fc.constantFrom("", ..."{}[]:,-?!&*|>#'\"\n\t\0 ", "{{", "<<: ", "---\n");
  const edits = fc.array(fc.tuple(fc.nat(everyKey.length), fc.nat(12), piece), {
    minLength: 1,
    maxLength: 3,
  });
  const damage = (text: string, [at, cut, put]: [number, number, string]): string =>
    text.slice(0, at) + put + text.slice(at + cut);
  await fc.assert(
    fc.asyncProperty(edits, (list) => expectVerdict(list.reduce(damage, everyKey))),
    RUNS,
  );
});

function slotsOf(value: unknown): [holder: object, key: string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [
    [value, key] as [object, string],
    ...slotsOf(child),
  ]);
}

test("any value in any place gives a plan or diagnostics", async () => {
  const original = parse(everyKey);
  const odd = fc.constantFrom<unknown>(
    ...[undefined, null, true, -1, 0.5, "", "write", "__proto__", "{{ x", "{{ results }}", "a|b", "%"],
    ...[
      [],
      [[]],
      [null],
      ["write", 1],
      {},
      { toString: 1 },
      { type: "map" },
      { to: {} },
      { type: [{ toString: 1 }, 1] },
    ],
  );
  const edits = fc.array(fc.tuple(fc.nat(slotsOf(original).length - 1), odd), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(edits, (list) => {
      const source = structuredClone(original);
      const slots = slotsOf(source);
      for (const [at, value] of list) Reflect.set(...slots[at], value);
      return expectVerdict(source);
    }),
    RUNS,
  );
});

test("any template is checked, and fails only with an error of ours", async () => {
  const words =
    "input .task .map(x, x ) ( [ ] { } : , ? 1 2.5 'a' \" + / ! == && in null has( size( range( }} {{ .constructor";
  const templates = fc
    .array(fc.constantFrom(...words.split(" ")), { maxLength: 7 })
    .map((parts) => `{{ ${parts.join(" ")} }}`);
  const scope: Scope = { value: () => ({ constructor: 1 }), member: () => [1, "a"] };
  await fc.assert(
    fc.asyncProperty(templates, async (template) => {
      await expectVerdict(graph(`a: { type: output, value: ${JSON.stringify(template)} }`));
      try {
        compileValue(template)(scope);
      } catch (error) {
        if (!GraphError.is(error)) throw error;
      }
    }),
    { ...RUNS, numRuns: 1000 },
  );
});
