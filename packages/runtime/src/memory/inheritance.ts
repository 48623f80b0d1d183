import { canonicalJson, isList, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import { type CompiledGraph, type CompiledNode, compileGraph, findNode } from "@graph/spec/plan";
import type { RunStartEvent } from "../events.ts";
import { restoreEvents } from "../stores/reading.ts";
import type { Memory } from "./memories.ts";
import { filePlaceOf, folderOf, type Reader, valuesAt } from "./places.ts";

// Plan 1 did not say whether a graph's name was stated, so files of one name wrote to one memory. The journals say
// which file wrote what.

/** Of each plan, the newest first. */
const MOST_RUNS_READ = 2000;

interface Write {
  /** Undefined for a graph that states the name. */
  file?: { place: string; folder: string };
  key: string;
  value: Json;
}

/** The part of the memory under a graph's name that is its file's. `isFirst` says that no graph has asked before. */
export async function memoryLeftTo(
  reader: Reader,
  { graph, written }: Memory,
  isFirst: boolean,
): Promise<JsonObject> {
  const shared = await valuesAt(reader, graph.name);
  if (Object.keys(shared).length === 0) return {};
  const writes = await writesUnder(reader, graph.name);
  const isOurs = await ownerTest(reader, graph, writes, isFirst);
  const [ours, theirs] = [writes.filter(isOurs), writes.filter((write) => !isOurs(write))];
  // Runs may have been pruned. If nobody else is known, it is all this file's.
  if (theirs.length === 0) return ours.length > 0 || isFirst ? shared : {};

  const left: Record<string, Json> = {};
  for (const [key, value] of Object.entries(shared)) {
    const own = ours.filter((write) => write.key === key).map((write) => write.value);
    if (own.length === 0) continue;
    if (!theirs.some((write) => write.key === key)) setOwn(left, key, value);
    else if (written.get(key) && isList(value)) {
      const known = new Set(own.map(canonicalJson));
      setOwn(
        left,
        key,
        value.filter((item) => known.has(canonicalJson(item))),
      );
    } else setOwn(left, key, own[0] as Json);
  }
  return left;
}

/** If the project has moved, a writer's folder is gone, and the file is known by its folder's name or by being the only one. */
async function ownerTest(
  { engine, dir }: Reader,
  graph: Memory["graph"],
  writes: readonly Write[],
  isFirst: boolean,
): Promise<(write: Write) => boolean> {
  const place = filePlaceOf(engine, dir, graph);
  if (writes.some(({ file }) => file?.place === place)) return ({ file }) => file?.place === place;
  const folders = new Set(writes.flatMap(({ file }) => file?.folder ?? []));
  const gone: string[] = [];
  for (const folder of folders) if (!(await engine.extensions.platform.isFolder(folder))) gone.push(folder);
  const lastPart = (folder: string): string | undefined => folder.split("/").at(-1);
  const alike = gone.filter((folder) => lastPart(folder) === lastPart(folderOf(engine, dir, graph)));
  const former = new Set(alike.length === 0 && folders.size === 1 && isFirst ? gone : alike);
  return ({ file }) => file !== undefined && former.has(file.folder);
}

/** The newest first. */
async function writesUnder({ engine, namespace }: Reader, name: string): Promise<Write[]> {
  const { store } = engine;
  const writesThere = (node: CompiledNode | undefined): boolean =>
    node?.plan.remember !== undefined && node.graph.plan.name === name && !node.graph.plan.isNamedByFile;
  const plans = new Map<string, { root: CompiledGraph; version: number } | undefined>();
  const counts = new Map<string, number>();
  const writes: Write[] = [];
  for (const { id, planHash } of await store.list({ namespace })) {
    if (!plans.has(planHash)) {
      const plan = await store.plan(planHash);
      const nodes: CompiledNode[] = [];
      const root = plan && compileGraph(plan, nodes);
      plans.set(planHash, root && nodes.some(writesThere) ? { root, version: plan.version } : undefined);
    }
    const { root, version } = plans.get(planHash) ?? {};
    const count = (counts.get(planHash) ?? 0) + 1;
    counts.set(planHash, count);
    const stored = root && count <= MOST_RUNS_READ ? await store.events(id) : [];
    const journal = await restoreEvents(store, id, stored, { reveal: (value) => value });
    const start = journal[0] as RunStartEvent | undefined;
    // A compiled graph may not have said where its file is, and is then as unknown as a pruned run.
    if (!root || !start || start.dryRun || (version === 1 && start.dir === undefined)) continue;
    for (const event of journal.toReversed()) {
      const node = event.event === "result" ? findNode(root, event.node).node : undefined;
      if (event.event !== "result" || !node?.plan.remember || !writesThere(node)) continue;
      const { plan } = node.graph;
      const file = { place: filePlaceOf(engine, start.dir, plan), folder: folderOf(engine, start.dir, plan) };
      writes.push({ ...(version === 1 && { file }), key: node.plan.remember.key, value: event.value });
    }
  }
  return writes;
}
