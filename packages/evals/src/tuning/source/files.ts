import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Graph } from "@graph/runtime";
import { checkSource, nodePlatform } from "@graph/runtime/internal";
import { InvalidGraphError } from "@graph/spec";
import { GraphError } from "@graph/spec/errors";
import { isGraphModule } from "@graph/spec/plan";

/** By absolute path, the exact text of each file that a graph is made from. */
export type Texts = ReadonlyMap<string, string>;

/** With its byte-order mark, which `readText` leaves out. */
export const readExactly = (file: string): Promise<string> => readFile(file, "utf8");

/** Reads a graph's files once. Every candidate is then loaded from these texts and its edits of them. */
export async function readTexts(graph: Graph): Promise<{ file: string; texts: Texts }> {
  const { file, plan } = graph;
  if (plan.format !== undefined)
    throw cannotEdit(
      plan.name,
      `is in the ${plan.format} format. Convert it with "graph convert", and tune the result`,
    );
  if (file === undefined || isGraphModule(file))
    throw cannotEdit(
      plan.name,
      'is written in code. Tune a YAML copy of it, or compare your own changes with "graph eval"',
    );
  const texts = new Map<string, string>();
  await load(graph, file, async (path) => {
    // This refuses what is too large or is not UTF-8.
    if ((await nodePlatform.readText(path)) !== undefined) texts.set(path, await readExactly(path));
    return texts.get(path);
  });
  return { file, texts };
}

const cannotEdit = (name: string, reason: string): GraphError =>
  new GraphError("cannot-edit", `Tuning edits a graph's YAML or JSON file, and "${name}" ${reason}.`);

export const loadTexts = (original: Graph, file: string, texts: Texts): Promise<Graph> =>
  load(original, file, async (path) => texts.get(path));

async function load(
  original: Graph,
  file: string,
  readExact: (path: string) => Promise<string | undefined>,
): Promise<Graph> {
  const read = async (path: string): Promise<string | undefined> =>
    (await readExact(resolve(path)))?.replace(/^\uFEFF/, "");
  // The evaluation has run each `*.graph.ts` among its children already.
  const admit = (): void => undefined;
  const { plan, ...checked } = await checkSource(nodePlatform, (await read(file)) ?? "", {
    file,
    read,
    admit,
  });
  if (!plan) throw new InvalidGraphError(checked.diagnostics);
  return { ...original, ...checked, plan, isDraft: true };
}
