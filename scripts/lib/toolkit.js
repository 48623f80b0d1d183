import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { copyBuild } from "./bundle.js";
import { readJson, shipped } from "./workspaces.js";

// npm installs one package from a git URL, so the root package holds a copy of every workspace's build.

const entryOf = (id) => (id === "runtime" ? "" : `/${id}`);
const sorted = (entries) => Object.fromEntries(entries.sort(([a], [b]) => a.localeCompare(b, "en")));

function relocate(target, id) {
  if (typeof target === "string") return target.replace("./dist/", `./dist/${id}/`);
  const conditions = Object.entries(target).filter(([condition]) => condition !== "@graph/source");
  return Object.fromEntries(conditions.map(([condition, next]) => [condition, relocate(next, id)]));
}

/** The fields of the root package.json that follow from the workspaces'. */
export function toolkitFields() {
  const all = shipped();
  const exports = all.flatMap(({ id, manifest }) =>
    Object.entries(manifest.exports ?? {})
      .filter(([path]) => path !== "./package.json")
      .map(([path, target]) => [`.${entryOf(id)}${path.slice(1)}`, relocate(target, id)]),
  );
  const wanted = (isWanted) =>
    all.flatMap(({ manifest }) =>
      Object.entries({ ...manifest.peerDependencies, ...manifest.dependencies }).filter(
        ([name]) => !name.startsWith("@graph/") && isWanted(manifest.peerDependenciesMeta?.[name]?.optional),
      ),
    );
  const dependencies = sorted(wanted((isOptional) => !isOptional));
  const optional = wanted(Boolean).filter(([name]) => !(name in dependencies));
  return {
    version: all.find(({ id }) => id === "runtime").manifest.version,
    exports: { ...sorted(exports), "./package.json": "./package.json" },
    dependencies,
    peerDependencies: sorted(optional),
    peerDependenciesMeta: sorted(optional.map(([name]) => [name, { optional: true }])),
  };
}

/** Copies the builds into `dist`, where they import each other through the root package's own exports. */
export function assemble(dist) {
  const { name } = readJson("package.json");
  rmSync(dist, { recursive: true, force: true });
  for (const workspace of shipped()) copyBuild(workspace, join(dist, workspace.id));
  for (const file of readdirSync(dist, { recursive: true }).filter((path) => /\.(js|d\.ts)$/.test(path))) {
    const text = readFileSync(join(dist, file), "utf8").replace(
      /(?<=(?:from |import ?\(?|declare module )")@graph\/([\w-]+)/g,
      (_, id) => name + entryOf(id),
    );
    writeFileSync(join(dist, file), text);
  }
}
