import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load, run } from "@graph/runtime";
import { expect, test } from "vitest";

const folder = join(import.meta.dirname, "cases");
const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined);

for (const name of readdirSync(folder)) {
  const { about, input, expect: expected } = readJson(join(folder, name, "case.json"));
  const file = join(folder, name, "graph.yaml");

  test(`${name}: ${about}`, async () => {
    const { valid, ...fields } = expected;
    if (!valid) {
      await expect(load(file)).rejects.toMatchObject({ code: "invalid-graph", diagnostics: [fields] });
      return;
    }
    const result = await run(file, input, { mock: readJson(join(folder, name, "mock.json")) ?? {} });
    const found = { ...result, modelCalls: result.usage.modelCalls };
    expect(Object.fromEntries(Object.keys(fields).map((key) => [key, found[key]]))).toEqual(fields);
  });
}
