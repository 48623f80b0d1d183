import { isBuiltin } from "node:module";
import { posix } from "node:path";
import { parseSync, Visitor } from "vite";
import { EMBEDDED } from "../lib/workspaces.js";

export interface Workspace {
  folder: string;
  id: string;
  manifest: {
    name: string;
    exports?: object;
    dependencies?: object;
    peerDependencies?: object;
    devDependencies?: object;
  };
}

/** Source text by its path from the root. */
export type Sources = Record<string, string>;

/** `plugins` stands for each of them. Whatever may import runtime may import spec. */
const MAY_IMPORT: Record<string, string[]> = {
  spec: [],
  runtime: ["spec"],
  providers: ["runtime"],
  http: ["runtime"],
  mcp: ["runtime", "http"],
  codegen: ["spec", "formats/spec"],
  formats: ["runtime"],
  evals: ["runtime"],
  server: ["runtime", "http", "formats", "evals"],
  studio: ["spec", "formats/spec"],
  agents: ["runtime", "http", "providers", "server", "plugins"],
  plugins: ["runtime", "providers", "mcp", "formats", "agents/client", "plugins"],
};
const HOST = /^(process|Buffer|require|__dirname)$/;
const IO = /^(fetch|console|XMLHttpRequest|WebSocket|localStorage)$/;
const IMPURE =
  /^(Date|performance|set(Timeout|Interval|Immediate)|queueMicrotask|crypto|Math\.random|Promise(Like)?|async|await)$/;

/** What a file imports, which of that it loads (not only types), and the names that it uses other than as keys. */
function read(path: string, text: string): { imports: string[]; globals: string[]; loaded: Set<string> } {
  const imports: string[] = [];
  const loaded = new Set<string>();
  const used = new Set<string>();
  const notUses = new Set<unknown>();
  const noteSource = ({ source, importKind }: { source?: unknown; importKind?: string }): void => {
    const { value } = (source ?? {}) as { value?: unknown };
    if (typeof value !== "string") return;
    imports.push(value);
    if (importKind !== "type") loaded.add(value);
  };
  const noteKey = ({ key, computed }: { key: unknown; computed: boolean }): unknown =>
    computed || notUses.add(key);
  const noteAsync = (node: { async: boolean }): unknown => node.async && used.add("async");
  new Visitor({
    ImportDeclaration: noteSource,
    ImportExpression: noteSource,
    ExportNamedDeclaration: noteSource,
    ExportAllDeclaration: noteSource,
    TSImportType: noteSource,
    Property: noteKey,
    TSPropertySignature: noteKey,
    MethodDefinition: noteKey,
    FunctionDeclaration: noteAsync,
    FunctionExpression: noteAsync,
    ArrowFunctionExpression: noteAsync,
    AwaitExpression: () => used.add("await"),
    MemberExpression({ object, property, computed }) {
      const owner = object.type === "Identifier" ? object.name : "";
      if (owner !== "globalThis") noteKey({ key: property, computed });
      if (owner === "Math" && property.type === "Identifier") used.add(`Math.${property.name}`);
    },
    Identifier: (node) => notUses.has(node) || used.add(node.name),
  }).visit(parseSync(path, text).program);
  return { imports, globals: [...used], loaded };
}

function mayImport(from: string, entry: string): boolean {
  if (from === "cli") return true;
  const kind = (id: string): string => (id.startsWith("plugin-") ? "plugins" : id);
  const listed = MAY_IMPORT[kind(from)] ?? [];
  const allowed = listed.includes("runtime") ? [...listed, "spec"] : listed;
  return allowed.some((name) => `${kind(entry)}/`.startsWith(`${name}/`));
}

/** One circle for each import that closes one. `importsOf` gives the paths of the files that a file imports. */
function circles(paths: Iterable<string>, importsOf: (path: string) => string[]): string[][] {
  const found: string[][] = [];
  const seen = new Set<string>();
  const trail: string[] = [];
  const visit = (path: string): void => {
    if (trail.includes(path)) found.push(trail.slice(trail.indexOf(path)));
    if (seen.has(path)) return;
    seen.add(path);
    trail.push(path);
    for (const next of new Set(importsOf(path))) visit(next);
    trail.pop();
  };
  for (const path of paths) visit(path);
  return found;
}

/** Each way in which the code breaks the rules of the architecture, as `file: reason`. */
export function violations(workspaces: Workspace[], sources: Sources): string[] {
  const found: string[] = [];
  const files = new Map(Object.entries(sources).map(([path, text]) => [path, read(path, text)]));
  const resolve = (path: string, name: string): string => posix.join(posix.dirname(path), name);

  function importProblem({ folder, id, manifest }: Workspace, path: string, name: string): string | false {
    if (name.startsWith(".")) return !resolve(path, name).startsWith(`${folder}/`) && "leaves its package";
    // Studio's page is shipped built, with its libraries inside, so users install none of them.
    const isPage = id === "studio" && path !== `${folder}/src/index.ts`;
    if (isBuiltin(name)) return isPage && "needs Node";
    // It has the types of what the server sends, and none of the server's code.
    if (isPage && /^@graph\/(runtime|server\/internal)$/.test(name) && !files.get(path)?.loaded.has(name))
      return false;
    const [, packageName = "", subpath] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(name) ?? [];
    const target = workspaces.find((each) => each.manifest.name === packageName);
    if (target && !mayImport(id, target.id + subpath)) return "is against the import direction";
    if (target && !(`.${subpath}` in (target.manifest.exports ?? {}))) return "is not a public export";
    // A plugin is released by itself, so it may use only what is promised to anyone else's.
    if (target && id.startsWith("plugin-") && subpath?.split("/").includes("internal"))
      return "is internal, and no plugin may import that";
    const declared =
      isPage || packageName === EMBEDDED
        ? { ...manifest.devDependencies }
        : { ...manifest.dependencies, ...manifest.peerDependencies };
    return !(packageName in declared) && "is not a dependency";
  }

  for (const workspace of workspaces) {
    const { folder, id, manifest } = workspace;
    for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) {
      const target = /^@graph\/(.*)/.exec(name)?.[1];
      if (target && !["", "/spec", "/client"].some((entry) => mayImport(id, target + entry)))
        found.push(`${folder}/package.json: ${name} is against the import direction`);
    }
    for (const [path, { imports }] of files) {
      for (const name of path.startsWith(`${folder}/`) ? imports : []) {
        const problem = importProblem(workspace, path, name);
        if (problem) found.push(`${path}: ${name} ${problem}`);
      }
    }
  }

  // Types and imports on demand count too. Between packages, the import direction rules circles out.
  const ownImports = (path: string): string[] =>
    (files.get(path)?.imports ?? []).flatMap((name) => (name.startsWith(".") ? resolve(path, name) : []));
  for (const [first, ...rest] of circles(files.keys(), ownImports))
    found.push(`${first}: imports itself through ${rest.join(", ")}`);

  const portable = new Set(["packages/runtime/src/index.ts", "packages/runtime/src/for-executors.ts"]);
  for (const path of portable) {
    for (const name of files.get(path)?.imports ?? [])
      if (name.startsWith(".")) portable.add(resolve(path, name));
  }
  for (const [path, { imports, globals }] of files) {
    const isSpec = path.startsWith("packages/spec/");
    const isScheduler = path.startsWith("packages/runtime/src/scheduler/");
    const refuse = (names: string[], reason: string): unknown =>
      found.push(...names.map((name) => `${path}: ${name} ${reason}`));
    if (isSpec || isScheduler || portable.has(path))
      refuse([...imports.filter(isBuiltin), ...globals.filter((name) => HOST.test(name))], "needs Node");
    if (isSpec || isScheduler)
      refuse(
        globals.filter((name) => IO.test(name)),
        "does I/O",
      );
    if (isScheduler)
      refuse(
        globals.filter((name) => IMPURE.test(name)),
        "is a clock, randomness or a promise",
      );
  }
  return found;
}
