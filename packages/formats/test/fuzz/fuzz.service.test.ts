import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formats } from "@graph/formats";
import { SAMPLES } from "@graph/formats/loop-designer";
import { createRuntime } from "@graph/runtime";
import { check, convert, formatDiagnostic } from "@graph/spec";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { BESIDE, GRAPHFORGE } from "./graphforge.ts";
import { damagedText, damagedValues, INTERNAL, renamings, runs } from "./mutations.ts";

vi.stubGlobal("fetch", () => expect.unreachable("A dry run connects to nothing."));

function casesOf(format: string, name: string): string[] {
  const folder = join(import.meta.dirname, "..", format, "cases");
  return readdirSync(folder)
    .filter((each) => !each.startsWith("invalid"))
    .map((each) => readFileSync(join(folder, each, name), "utf8"));
}

const FILES = {
  graph_looper: casesOf("looper", "graph.yaml"),
  "Loop Designer": [
    ...casesOf("loop-designer", "graph.json"),
    ...Object.values(SAMPLES).map((sample) => JSON.stringify(sample, null, 1)),
  ],
  GraphForge: GRAPHFORGE,
};

/** A heading has spaces for underscores. */
const bare = (name) => name.replaceAll("_", "");
const codesOf = (diagnostics) => diagnostics.map(({ code }) => code);

/** Checks, converts and dry-runs the text, and gives what came of each. */
async function outcomeOf(text: string, changed = {}) {
  const files = new Map(Object.entries({ ...BESIDE, ...changed }));
  const options = { formats, file: "/p/agent.yaml", read: (path) => files.get(path.slice("/p/".length)) };
  const { plan, diagnostics } = await check(text, options);
  expect(plan === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
  for (const diagnostic of diagnostics) expect(formatDiagnostic(diagnostic)).not.toMatch(INTERNAL);
  if (!plan?.format) return { found: codesOf(diagnostics) };

  const {
    yaml,
    lost,
    diagnostics: after,
  } = await convert(text, options).catch((error) => {
    expect(new Set(codesOf(error.diagnostics ?? [error]))).toEqual(new Set(["unsafe-conversion"]));
    return { yaml: "", lost: [], diagnostics: error.diagnostics };
  });
  expect([yaml, ...lost, ...after.map(formatDiagnostic)].join("\n")).not.toMatch(INTERNAL);

  const runtime = createRuntime({ formats, dryRun: true });
  let result = await runtime.run({ plan }, plan.format === "GraphForge" ? {} : "a task").catch((error) => {
    // A reducer is the one kind of code that a dry run needs.
    expect(error).toMatchObject({ code: "missing-file" });
  });
  if (!result) return { plan, yaml };
  for (let left = 3; left > 0 && result.status === "paused"; left--) result = await runtime.resume(result.id);
  const { status, output, visits, error } = result;
  expect(JSON.stringify([output, error ?? null])).not.toMatch(INTERNAL);
  const { report } = formats.find(({ name }) => name === plan.format);
  JSON.stringify(await report?.({ plan, result, events: await runtime.events(result.id) }, "trace"));
  return { found: codesOf(diagnostics), plan, yaml, after: codesOf(after), status, output, visits };
}

describe.each(Object.entries(FILES))("%s", (_, texts) => {
  test.each([
    ["text", damagedText],
    ["values", damagedValues],
  ])("a file with damaged %s gives diagnostics, or a plan that converts and runs", (_, damaged) =>
    fc.assert(
      fc.asyncProperty(damaged(texts), async (text) => void (await outcomeOf(text))),
      runs(12),
    ),
  );

  test("a name that objects inherit is like any other", () =>
    fc.assert(
      fc.asyncProperty(renamings(texts), async ({ odd, plain, withOdd, withPlain }) => {
        const expected = JSON.stringify(await outcomeOf(withPlain)).replaceAll(bare(plain), bare(odd));
        expect(JSON.stringify(await outcomeOf(withOdd))).toBe(expected);
      }),
      runs(6),
    ));
});

test.each(["child.yaml", "configs/config.yaml"])(
  "a GraphForge file with a damaged %s gives diagnostics or a plan",
  (name) =>
    fc.assert(
      fc.asyncProperty(
        fc.oneof(damagedText([BESIDE[name]]), damagedValues([BESIDE[name]])),
        async (text) => void (await outcomeOf(GRAPHFORGE[0], { [name]: text })),
      ),
      runs(6),
    ),
);
