import { describeValue, GraphError, messageOf } from "@graph/spec/errors";
import type { Platform } from "../platform/platform.ts";
import { type DefinedGraph, isDefined } from "./defined.ts";

const MOST_SECONDS = 30;
const EXPORT = "It needs: export default defineGraph({ … })";

/** By file, the last text that was run. Node keeps a module for good, so only an edit or a failure runs it again. */
const imported = new Map<string, { text: string; graph: Promise<DefinedGraph> }>();

/** Runs a `*.graph.ts` that has `text`, and gives its default export. */
export function importDefined(platform: Platform, file: string, text: string): Promise<DefinedGraph> {
  const path = platform.resolve(file);
  const known = imported.get(path);
  if (known?.text === text) return known.graph;
  const graph = inTime(platform.importModule(path, crypto.randomUUID())).then(defaultOf, (error: unknown) => {
    throw explained(error, path);
  });
  imported.set(path, { text, graph });
  graph.catch(() => imported.get(path)?.graph === graph && imported.delete(path));
  return graph;
}

function inTime<T>(loading: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const message = `The file has not finished loading after ${MOST_SECONDS} seconds. Move what it waits for into a node.`;
    const timer = setTimeout(() => reject(new GraphError("invalid-module", message)), MOST_SECONDS * 1000);
    loading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function defaultOf(module: Record<string, unknown>): DefinedGraph {
  // Outside a package with "type": "module", a file is CommonJS, whose exports arrive under `default`.
  const exported: Record<string, unknown> = Object(module.default).__esModule
    ? Object(module.default)
    : module;
  if (isDefined(exported.default)) return exported.default;
  const named = Object.keys(exported).find((name) => isDefined(exported[name]));
  if (named !== undefined)
    throw new GraphError(
      "invalid-module",
      `The graph is not the default export. Add: export default ${named}`,
    );
  const given = exported.default;
  // CommonJS gives an empty object for a file that exports nothing.
  const isAbsent = given === undefined || (given?.constructor === Object && Object.keys(given).length === 0);
  const found = isAbsent
    ? "The file has no default export"
    : `The default export is ${describeValue(given)} that defineGraph() did not make`;
  throw new GraphError("invalid-module", `${found}. ${EXPORT}`);
}

/** With the `line` and `column` in the file, if the error tells them. */
function explained(error: unknown, path: string): Error {
  const said = messageOf(error).replace(/\?(version|namespace|tsx-namespace)=[\w=&-]+/g, "");
  const [, broken, row, offset, syntax] = /^(.+):(\d+):(\d+): ERROR: (.*)/m.exec(said) ?? [];
  if (syntax !== undefined) {
    const advice = syntax.includes('"cjs"') ? '. Put "type": "module" in package.json' : "";
    if (broken !== path) return new Error(`${broken}:${row} cannot be compiled: ${syntax}${advice}.`);
    const place = { line: Number(row), column: Number(offset) + 1 };
    return Object.assign(new Error(`The file cannot be compiled: ${syntax}${advice}.`), place);
  }
  const [, absent] = /^Cannot find (?:package|module) '(.+?)'/.exec(said) ?? [];
  if (absent?.startsWith("@graph/"))
    return new Error(
      `The file imports "${absent}", which is not installed in its folder or one above. An install from git is named "@graph/toolkit". Do not ask a registry: the @graph scope there is someone else's.`,
    );
  if (absent !== undefined) return new Error(`The file needs "${absent}", which cannot be found.`);
  const frames = String(Object(error).stack).split(`${path}:`).slice(1);
  const [, line = 1, column = 1] = /^(\d+):(\d+)/.exec(frames[0] ?? "") ?? [];
  const message = GraphError.is(error) ? said : `The file threw an error as it was loaded: ${said}`;
  return Object.assign(new Error(message), { line: Number(line), column: Number(column) });
}
