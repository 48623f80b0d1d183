import { readdir, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { GraphError, messageOf } from "@graph/spec/errors";
import { readDocument } from "@graph/spec/internal";
import { getMember } from "@graph/spec/json";
import { nodePlatform } from "../../platform/node-platform.ts";

export const TEST_FILE = /\.test\.ya?ml$/;
/** Evaluations are found as tests are. */
const KINDS = {
  test: { pattern: TEST_FILE, noun: "test" },
  eval: { pattern: /\.eval\.ya?ml$/, noun: "evaluation" },
};
const GRAPH_FILE = /\.graph\.(ya?ml|json|ts)$/;
const GRAPH_ENDINGS = [".graph.yaml", ".graph.yml", ".graph.json", ".yaml", ".yml", ".json", ".graph.ts"];

export function beside(file: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(file), path);
}

/**
 * The file of the graph that a test file names. If it names none, `x.slow.test.yaml` tests `x.slow` or else `x`, in
 * its own folder or the one above.
 */
export async function graphFileOf(
  file: string,
  named: unknown,
  searchPaths: readonly string[],
): Promise<string | undefined> {
  if (typeof named === "string") {
    const find = (name: string): Promise<string> => nodePlatform.findGraph(name, searchPaths);
    const path = beside(file, named);
    return find(path).catch(() => (/[/\\.]/.test(named) ? path : find(named).catch(() => path)));
  }
  const parts = basename(file)
    .replace(/\.(test|eval)\.ya?ml$/, "")
    .split(".");
  const stems = parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("."));
  for (const stem of [...stems, ...stems.map((each) => join("..", each))])
    for (const path of GRAPH_ENDINGS.map((ending) => beside(file, stem + ending)))
      if ((await stat(path).catch(() => undefined))?.isFile()) return path;
  return undefined;
}

/** The test files that `paths` lead to, and the graphs among them, which coverage counts even if nothing tests them. */
export async function findTests(
  paths: readonly string[],
  searchPaths: readonly string[],
  kind: keyof typeof KINDS = "test",
): Promise<{ tests: string[]; graphs: string[] }> {
  const { pattern, noun } = KINDS[kind];
  const tests = new Map<string, string>();
  const graphs: string[] = [];
  for (const path of paths) {
    const entry = await stat(path).catch(() => undefined);
    let found: string[];
    if (entry?.isDirectory()) {
      const files = await filesIn(path);
      found = files.filter((file) => pattern.test(file));
      graphs.push(...files.filter((file) => GRAPH_FILE.test(file)));
    } else if (pattern.test(path)) {
      if (!entry) throw new GraphError("missing-file", `There is no ${noun} file "${path}".`);
      found = [path];
    } else {
      const graph = await nodePlatform.findGraph(path, searchPaths);
      found = await testsOf(graph, searchPaths, pattern);
      graphs.push(graph);
    }
    // Otherwise a mistaken path would pass unseen beside a good one.
    if (found.length === 0) {
      const advice = `The ${noun}s of x.graph.yaml go in x.${kind}.yaml.`;
      throw new GraphError(
        `missing-${noun}s`,
        `There are no ${noun}s ${entry?.isDirectory() ? "in" : "for"} "${path}". ${advice}`,
      );
    }
    for (const file of found) if (!tests.has(resolve(file))) tests.set(resolve(file), file);
  }
  return { tests: [...tests.values()], graphs };
}

/** Those in its folder and below. */
async function testsOf(graph: string, searchPaths: readonly string[], pattern: RegExp): Promise<string[]> {
  const found: string[] = [];
  for (const file of (await filesIn(dirname(graph))).filter((each) => pattern.test(each))) {
    const text = await nodePlatform.readText(file).catch(() => undefined);
    const named = getMember(readDocument(text ?? "", file, [])?.document.value ?? null, "graph");
    const tested = await graphFileOf(file, named, searchPaths);
    if (tested !== undefined && resolve(tested) === resolve(graph)) found.push(file);
  }
  return found;
}

/** A link to a folder is not followed, since it may lead in a circle. */
async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
    throw new GraphError("unreadable-file", `Cannot read the folder "${folder}": ${messageOf(error)}.`);
  });
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const path = join(folder, entry.name);
    for (const file of entry.isDirectory() ? await filesIn(path) : [path]) files.push(file);
  }
  return files;
}
