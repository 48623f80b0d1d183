import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { fileShape, nodeShapes, toolShape } from "../../spec/src/v1/shape.ts";
import { folder } from "./support.ts";

const fromHere = (path: string) => fileURLToPath(new URL(path, import.meta.url));

test("the type of a definition has the keys of a file, and no others", { timeout: 60_000 }, () => {
  const shapes = {
    Graph: fileShape,
    'NonNullable<Graph["defaults"]>': fileShape.entries.defaults.wrapped,
    // The type has `execute` only to refuse it.
    'Omit<Extract<NonNullable<Graph["tools"]>["a"], { approve?: unknown; mcp?: unknown }>, "execute">':
      toolShape,
    ...Object.fromEntries(
      Object.entries(nodeShapes).map(([type, shape]) => [
        `Extract<Graph["nodes"]["a"], { type: "${type}" }>`,
        shape,
      ]),
    ),
  };
  // A key that only one side has fails to compile, and the message names it.
  const checks = Object.entries(shapes).map(([type, { entries }], at) => {
    const keys = Object.keys(entries).map((key) => `${JSON.stringify(key)}: 1`);
    return `export const keys${at}: Record<keyof ${type}, 1> = { ${keys.join(", ")} };`;
  });
  const compilerOptions = { module: "nodenext", strict: true, noEmit: true, skipLibCheck: true, types: [] };
  const file = folder({
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "keys.mts": [
      `import type { defineGraph } from ${JSON.stringify(fromHere("../dist/index.js"))};`,
      "type Graph = Parameters<typeof defineGraph<{ a: unknown }, { a: unknown }>>[0];",
      ...checks,
    ].join("\n"),
  });
  const tsc = [fromHere("../../../node_modules/typescript/bin/tsc"), "-p", file("tsconfig.json")];
  expect(spawnSync(process.execPath, tsc, { encoding: "utf8" })).toMatchObject({ stdout: "", status: 0 });
});
