import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";
import { TYPE_NAMES } from "../../packages/spec/src/nodes/index.ts";
import { root, workspaces } from "../lib/workspaces.js";
import { typeComparisons } from "./type-comparisons.ts";

/** In these, a `type` such as "gate" or "code" is not that of a plan's node. */
const OTHER_TYPES = [
  // The nodes of a graph_looper file.
  "packages/formats/src/looper/",

  // Markdown's tokens.
  "packages/studio/src/ui/markdown.tsx",
];

test("no source compares the type of a node", () => {
  const paths: string[] = workspaces()
    .flatMap(({ folder }) =>
      readdirSync(join(root, folder, "src"), { recursive: true, encoding: "utf8" }).map(
        (file) => `${folder}/src/${file.replaceAll(sep, "/")}`,
      ),
    )
    .filter((path) => /\.tsx?$/.test(path) && !OTHER_TYPES.some((start) => path.startsWith(start)));
  expect(paths).toContain("packages/runtime/src/nodes/index.ts");
  const found = paths.flatMap((path) =>
    typeComparisons(path, readFileSync(join(root, path), "utf8"), TYPE_NAMES).map(
      (line) => `${path}:${line}`,
    ),
  );
  expect(
    found,
    'Ask featuresOf(node) or the package\'s table. See "Adding a node type" in docs/contributing.md',
  ).toEqual([]);
});

test.each([
  'node.type === "agent";',
  '"map" !== draft.node?.type;',
  'nodes.some(({ type }) => type === "graph");',
  'switch (visit.node.plan.type) { case "human": break; }',
  '["command", "tool"].includes(node.type);',
  'const WORKERS = ["code"] as const; WORKERS.includes(type);',
  'const WORKERS = new Set(["code"]); WORKERS.has(node.type);',
  '"builtIn" in visit.node.plan;',
])("%s is caught", (code) => {
  expect(typeComparisons("x.ts", `// é\n${code}`, TYPE_NAMES)).toEqual([2]);
});

test.each([
  'schema.type === "object";',
  'message.role === "tool";',
  "twin.type !== original.type;",
  'const node = { type: "code" };',
  '"value" in change;',
])("%s is not", (code) => {
  expect(typeComparisons("x.ts", code, TYPE_NAMES)).toEqual([]);
});
