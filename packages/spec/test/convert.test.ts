import { check, convert, type Format, type JsonObject } from "@graph/spec";
import { expect, test } from "vitest";

const formatGiving = (nodes: JsonObject): Format => ({
  apiVersion: 1,
  name: "steps",
  detect: ({ value }) => Array.isArray(value),
  check: async () => ({ diagnostics: [], checked: true }),
  lower: () => expect.unreachable(),
  convert: () => ({
    document: { graph: 1, nodes },
    lost: ["The colours.", "The colours."],
    files: { "steps.ts": "export const go = () => 1;" },
  }),
});

test("a conversion is validated together with the files that it adds", async () => {
  const formats = [formatGiving({ go: { type: "code", run: "./steps.ts#go" } })];
  const converted = await convert("[go]", { file: "old/a.yaml", target: "new/a.graph.yaml", formats });
  expect(converted).toMatchObject({ format: "steps", lost: ["The colours."], diagnostics: [] });
  expect(Object.keys(converted.files)).toEqual(["new/steps.ts"]);
  expect((await check(converted.yaml)).plan?.nodes).toMatchObject([{ id: "go" }]);
});

test("a result with an error comes back with its diagnostics", async () => {
  const formats = [formatGiving({ go: { type: "output", next: "gone" } })];
  const { diagnostics } = await convert("[go]", { file: "a.yaml", formats });
  expect(diagnostics).toContainEqual(expect.objectContaining({ severity: "error", file: "a.graph.yaml" }));
});

test.each([
  ["graph: 1\nnodes: { a: { type: output } }", "version 1 graph already"],
  ["a: [", "invalid-yaml"],
])("%j is refused", async (text, words) => {
  await expect(convert(text)).rejects.toThrow(words);
});
