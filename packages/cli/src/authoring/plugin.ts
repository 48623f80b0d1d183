import { existsSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve, sep } from "node:path";
import { GraphError } from "@graph/spec/errors";
import { TEMPLATES_FOLDER, version } from "../assets.ts";
import { usageError } from "../errors.ts";
import { fileError } from "../inputs/text-file.ts";

export type PluginKind = "provider" | "tool";

export interface Scaffold {
  folder: string;
  name: string;
  files: string[];
}

function packageAround(path: string): string {
  const folder = dirname(path);
  return folder === path || existsSync(join(folder, "package.json")) ? folder : packageAround(folder);
}

/** The package that has the runtime's exports: the toolkit if this command is part of it, or else the runtime. */
function runtimeFolder(): string {
  const own = packageAround(import.meta.filename);
  const { name } = JSON.parse(readFileSync(join(own, "package.json"), "utf8"));
  return name === "@graph/toolkit"
    ? own
    : packageAround(createRequire(import.meta.url).resolve("@graph/runtime"));
}

function manifestOf(name: string, kind: PluginKind): object {
  return {
    name,
    version: "0.1.0",
    description: `A ${kind} for Graph.`,
    keywords: ["graph-plugin", `graph-${kind}`],
    type: "module",
    engines: { node: ">=20.19" },
    files: ["dist", "example.graph.yaml"],
    exports: { ".": { types: "./dist/index.d.ts", default: "./dist/index.js" } },
    scripts: { build: "tsc", test: "tsc && node --test", prepack: "tsc" },
    peerDependencies: { "@graph/runtime": `>=${version()}` },
    // npm installs a peer that is not optional, and the scope on npm is someone else's.
    peerDependenciesMeta: { "@graph/runtime": { optional: true } },
    devDependencies: {
      "@graph/runtime": `file:${runtimeFolder().replaceAll(sep, "/")}`,
      "@types/node": "^20.19.0",
      typescript: "^7.1.2",
    },
  };
}

/** `given` is the folder, whose name makes the package's; or `@scope/name`. */
export async function scaffoldPlugin(kind: PluginKind, given = `graph-${kind}-example`): Promise<Scaffold> {
  const [, scope = "", folder = given] = /^(@[a-z\d][a-z\d._-]*\/)([^/]+)$/.exec(given) ?? [];
  const prefix = `graph-${kind}-`;
  const short = basename(resolve(folder)).replace(new RegExp(`^${prefix}`), "");
  if (
    !/^[a-z\d][a-z\d._-]{0,99}$/.test(short) ||
    given.startsWith("@") !== (scope !== "") ||
    scope === "@graph/"
  ) {
    throw usageError(
      `"${given}" cannot name a package. Use lower-case letters, digits and dashes, and no scope or your own, as in "graph init --plugin ${kind} acme".`,
    );
  }
  const name = scope + prefix + short;
  const filled = (path: string): string =>
    readFileSync(join(TEMPLATES_FOLDER, `${path}.txt`), "utf8")
      .replaceAll("__PACKAGE__", name)
      .replaceAll("__NAME__", short)
      .replaceAll("__KIND__", kind);
  const files = Object.entries({
    "package.json": `${JSON.stringify(manifestOf(name, kind), null, 2)}\n`,
    "tsconfig.json": filled("common/tsconfig.json"),
    "README.md": filled("common/README.md"),
    ".gitignore": "node_modules/\ndist/\n*.tgz\n",
    // A copy in place of the link would have its own @graph dependencies fetched.
    ".npmrc": "install-links=false\n",
    "example.graph.yaml": filled(`${kind}/example.graph.yaml`),
    "src/index.ts": filled(`${kind}/index.ts`),
    "test/plugin.test.js": filled(`${kind}/plugin.test.js`),
  }).map(([path, text]) => ({ path: join(folder, path), text }));

  const taken = files.find(({ path }) => existsSync(path));
  if (taken)
    throw new GraphError(
      "file-exists",
      `"${taken.path}" exists already, so nothing was written. Choose another name.`,
    );
  for (const { path, text } of files) {
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { flag: "wx" });
    } catch (error) {
      throw fileError("write", path, error);
    }
  }
  return { folder, name, files: files.map(({ path }) => path) };
}
