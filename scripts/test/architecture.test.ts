import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";
import { root, workspaces } from "../lib/workspaces.js";
import { type Sources, violations, type Workspace } from "./architecture.ts";

const all: Workspace[] = workspaces();

test("the source keeps to the architecture", () => {
  const sources: Sources = Object.fromEntries(
    all
      .flatMap(({ folder }) =>
        readdirSync(join(root, folder, "src"), { recursive: true, encoding: "utf8" }).map(
          (file) => `${folder}/src/${file.replaceAll(sep, "/")}`,
        ),
      )
      .filter((path) => /\.tsx?$/.test(path))
      .map((path) => [path, readFileSync(join(root, path), "utf8")]),
  );
  expect(Object.keys(sources)).toEqual(
    expect.arrayContaining(["packages/runtime/src/index.ts", "packages/runtime/src/scheduler/apply.ts"]),
  );
  expect(violations(all, sources)).toEqual([]);
});

const SCHEDULER = "packages/runtime/src/scheduler";

test.each([
  ["packages/spec/src", 'import type { Tool } from "@graph/runtime";', "against the import direction"],
  ["packages/runtime/src", 'export * from "@graph/providers";', "against the import direction"],
  ["packages/providers/src", 'await import("@graph/plugin-sqlite");', "against the import direction"],
  ["packages/providers/src", 'type T = import("@graph/cli").T;', "against the import direction"],
  ["plugins/sqlite/src", 'import "@graph/runtime/dist/events.js";', "not a public export"],
  ["plugins/sqlite/src", 'import "../../../packages/runtime/src/events.ts";', "leaves its package"],
  ["plugins/sqlite/src", 'import "@graph/runtime/internal";', "no plugin may import"],
  ["plugins/files/src", 'import type { Place } from "@graph/spec/internal";', "no plugin may import"],
  ["packages/cli/src", 'import "vitest";', "not a dependency"],
  ["packages/studio/src", 'import "@graph/formats";', "against the import direction"],
  ["packages/studio/src", 'import { run } from "@graph/runtime";', "against the import direction"],
  ["packages/studio/src", 'import "node:fs";', "needs Node"],
  ["packages/spec/src", 'import "fs";', "needs Node"],
  ["packages/spec/src", "globalThis.process.cwd();", "needs Node"],
  ["packages/spec/src", 'fetch("/");', "does I/O"],
  [SCHEDULER, "const at = { now: Date.now() };", "a clock"],
  [SCHEDULER, "Math.random();", "randomness"],
  [SCHEDULER, "const next = async () => 1;", "a promise"],
])("in %s, %s is caught", (folder, text, reason) => {
  expect(violations(all, { [`${folder}/x.ts`]: text })).toEqual([expect.stringContaining(reason)]);
});

test("Node is caught wherever the runtime's default entry reaches it, and only there", () => {
  const sources = {
    "packages/runtime/src/index.ts": 'export * from "./a/a.ts";',
    "packages/runtime/src/a/a.ts": 'await import("../b.ts"); // process',
    "packages/runtime/src/b.ts": 'import "node:fs";',
    "packages/runtime/src/node.ts": 'import "node:fs";',
  };
  expect(violations(all, sources)).toEqual(["packages/runtime/src/b.ts: node:fs needs Node"]);
});

test.each(['import "./a.ts";', 'import type { A } from "./a.ts";', 'await import("./a.ts");'])(
  "a circle that %s closes is caught, and two ways to one file are none",
  (text) => {
    const sources = {
      "packages/cli/src/a.ts": 'import "./sub/b.ts"; import "./c.ts";',
      "packages/cli/src/sub/b.ts": 'export * from "../c.ts";',
      "packages/cli/src/c.ts": "",
    };
    expect(violations(all, sources)).toEqual([]);
    expect(violations(all, { ...sources, "packages/cli/src/c.ts": text })).toEqual([
      "packages/cli/src/a.ts: imports itself through packages/cli/src/sub/b.ts, packages/cli/src/c.ts",
    ]);
  },
);

test("a dependency against the direction is caught", () => {
  const manifest = { name: "@graph/spec", peerDependencies: { "@graph/runtime": "*" } };
  expect(violations([{ folder: "packages/spec", id: "spec", manifest }], {})).toEqual([
    "packages/spec/package.json: @graph/runtime is against the import direction",
  ]);
});
