import type { RunStartEvent } from "../events.ts";
import type { MemoryWrite } from "../extensions/writes.ts";
import type { Program } from "../program.ts";
import type { Engine } from "../runs/engine.ts";
import { findRun, type ReplayedRun } from "../runs/reading.ts";
import type { Environment } from "../secrets/environment.ts";
import { readMemory } from "../stores/reading.ts";
import { memoryLeftTo } from "./inheritance.ts";
import type { Memory } from "./memories.ts";
import { claimsOn, filePlaceOf, placeOf, type Reader, valuesAt } from "./places.ts";
import { afterWrites } from "./writes.ts";

type Recalled = Pick<RunStartEvent, "memory" | "memoryVersions" | "memoryPlaces" | "adopted">;

/** A smaller memory is copied into the journal. */
const LEAST_WEIGHT_BY_VERSION = 512;

/** The memory that a new run begins with. */
export async function recall(
  reader: Reader,
  { memories, plan }: Program,
  environment: Environment,
): Promise<Recalled> {
  const { engine, namespace, dir } = reader;
  const recalled: Recalled = {};
  for (const [name, memory] of memories) {
    const place =
      plan.version === 1 ? await placeInVersion1(reader, memory) : placeOf(engine, dir, memory.graph);
    // First, so that what another run adopts meanwhile is among the values.
    const adopted =
      memory.written.size > 0 && plan.version > 1 ? environment.reveal(await adoptions(reader, memory)) : [];
    const { value, version, weight, hasCredentials } = await readMemory(engine.store, namespace, place);
    const brought = adopted.filter(({ graph }) => graph === place);
    const values = afterWrites(hasCredentials ? environment.reveal(value) : value, brought);
    // The journal must have what this run made of a credential, since another process may make something else of it.
    if (weight >= LEAST_WEIGHT_BY_VERSION && !hasCredentials && brought.length === 0)
      recalled.memoryVersions = { ...recalled.memoryVersions, [name]: { graph: place, version } };
    if (adopted.length > 0) recalled.adopted = [...(recalled.adopted ?? []), ...adopted];
    if (place !== name && memory.written.size > 0)
      recalled.memoryPlaces = { ...recalled.memoryPlaces, [name]: place };
    if (Object.keys(values).length > 0) recalled.memory = { ...recalled.memory, [name]: values };
  }
  return recalled;
}

/** The writes that bring a graph what it remembered in another place. Each graph makes them once. */
async function adoptions(reader: Reader, memory: Memory): Promise<MemoryWrite[]> {
  const { engine, dir } = reader;
  const { name, isNamedByFile } = memory.graph;
  const filePlace = filePlaceOf(engine, dir, memory.graph);
  const claims = await valuesAt(reader, claimsOn(name));
  // A graph that states the name says which file it was, if that had a memory of its own.
  const claim = isNamedByFile ? filePlace : `as ${Object.hasOwn(claims, filePlace) ? filePlace : name}`;
  if (Object.hasOwn(claims, claim)) return [];
  const others = Object.keys(claims);
  const values = isNamedByFile
    ? await memoryLeftTo(reader, memory, others.length === 0)
    : await valuesAt(reader, filePlace);
  // Until a graph has stated the name, what lies under it is older than what the file has.
  const ifAbsent = isNamedByFile || others.some((other) => other.startsWith("as "));
  const graph = placeOf(engine, dir, memory.graph);
  return [
    ...Object.entries(values).map(([key, value]) => ({ graph, key, value, append: false, ifAbsent })),
    { graph: claimsOn(name), key: claim, value: true, append: false },
  ];
}

/** A plan of version 1 has its memory under its name, until its file takes that from there. */
async function placeInVersion1(reader: Reader, { graph, written }: Memory): Promise<string> {
  if (written.size === 0) return graph.name;
  const place = filePlaceOf(reader.engine, reader.dir, graph);
  const claims = await valuesAt(reader, claimsOn(graph.name));
  return Object.hasOwn(claims, place) && !Object.hasOwn(claims, `as ${place}`) ? place : graph.name;
}

/** Where such a run is to write when it goes on. */
export async function movedMemory(
  engine: Engine,
  { run, program }: ReplayedRun,
): Promise<Pick<Recalled, "memoryPlaces">> {
  if (program.plan.version > 1) return {};
  const reader = { engine, namespace: (await findRun(engine, run.id)).namespace, dir: run.start.dir };
  const moved: Pick<Recalled, "memoryPlaces"> = {};
  for (const [name, memory] of program.memories) {
    const place = await placeInVersion1(reader, memory);
    if (place !== name) moved.memoryPlaces = { ...moved.memoryPlaces, [name]: place };
  }
  return moved;
}
