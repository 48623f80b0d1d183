import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, matchesGlob } from "node:path";
import { expect, test } from "vitest";
import projects from "../../vitest.workspace.ts";
import { toolkitFields } from "../lib/toolkit.js";
import { EMBEDDED, readJson, root, workspaces } from "../lib/workspaces.js";

const textOf = (...path: string[]): string => readFileSync(join(root, ...path), "utf8");
const toolkit = readJson("package.json");

test('the root package mirrors the workspaces ("npm run sync" updates it)', () => {
  expect(toolkit).toEqual({ ...toolkit, ...toolkitFields() });
  expect(Object.keys(toolkit.exports["."])).toEqual(["node", "default"]);
});

test("the lockfile names no registry, and takes no @graph package from one", () => {
  const entries = Object.entries<{ resolved?: string; link?: boolean }>(
    readJson("package-lock.json").packages,
  );
  const strays = entries.filter(
    ([path, { resolved, link }]) => !link && (resolved || path.includes("@graph/")),
  );
  expect(strays).toEqual([]);
});

test("no package would have npm fetch the one that is embedded, and each has what that one imports", () => {
  const manifests = workspaces().map(({ manifest }) => manifest);
  const { dependencies } = manifests.find(({ name }) => name === EMBEDDED);
  for (const manifest of manifests) {
    expect({ ...manifest.dependencies, ...manifest.peerDependencies }).not.toHaveProperty([EMBEDDED]);
    if (manifest.devDependencies?.[EMBEDDED]) expect(manifest.dependencies).toMatchObject(dependencies);
  }
});

test.each(workspaces())("$folder asks for the versions that the root package does", ({ manifest }) => {
  const wanted = Object.entries({ ...manifest.peerDependencies, ...manifest.dependencies });
  expect({ ...toolkit.dependencies, ...toolkit.peerDependencies }).toMatchObject(
    Object.fromEntries(wanted.filter(([name]) => !name.startsWith("@graph/"))),
  );
});

test.each(workspaces())("$folder can be packed, and cannot be published", ({ folder, manifest }) => {
  // Source maps and the @graph/source condition point into src.
  expect(manifest).toMatchObject({
    private: true,
    engines: toolkit.engines,
    files: expect.arrayContaining(["dist", "src"]),
  });
  expect(manifest.files.join()).not.toContain(".map");
  expect(textOf(folder, "LICENSE")).toBe(textOf("LICENSE"));
  expect(existsSync(join(root, folder, "README.md"))).toBe(true);
});

test.each(workspaces())("$folder is type-checked and tested", ({ folder }) => {
  expect(readJson("tsconfig.json").references).toContainEqual({ path: folder });
  const globs = projects.flatMap(({ test }) => test.include);
  expect(globs.some((glob) => matchesGlob(`${folder}/test/any/name.test.ts`, glob))).toBe(true);
  expect(readdirSync(join(root, folder, "test"), { recursive: true }).join()).toContain(".test.ts");
});
