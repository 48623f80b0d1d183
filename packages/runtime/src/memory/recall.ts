import { freezeJson, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import type { RunStartEvent } from "../events.ts";
import type { MemoryWrite } from "../extensions/store.ts";
import type { Program } from "../program.ts";
import type { Engine } from "../runs/engine.ts";
import type { Opened } from "../runs/reading.ts";
import { findRun } from "../runs/reading.ts";
import type { Environment } from "../secrets/environment.ts";
import { memoryLeftTo } from "./inheritance.ts";
import type { Memory } from "./memories.ts";
import { claimsOn, filePlaceOf, placeOf } from "./places.ts";

type Recalled = Pick<RunStartEvent, "memory" | "memoryPlaces" | "adopted">;

export interface Reader {
  engine: Engine;
  /** As the store has it. */
  namespace: string;
  dir: string | undefined;
}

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
    const values: Record<string, Json> = {
      ...environment.reveal(await engine.store.memory(namespace, place)),
    };
    for (const { graph, key, value, ifAbsent } of adopted)
      if (graph === place && !(ifAbsent && Object.hasOwn(values, key))) setOwn(values, key, value);
    if (adopted.length > 0) recalled.adopted = [...(recalled.adopted ?? []), ...adopted];
    if (place !== name && memory.written.size > 0)
      recalled.memoryPlaces = { ...recalled.memoryPlaces, [name]: place };
    if (Object.keys(values).length > 0)
      recalled.memory = { ...recalled.memory, [name]: freezeJson(values, "memory") as JsonObject };
  }
  return recalled;
}

/** The writes that bring a graph what it remembered in another place. Each graph makes them once. */
async function adoptions(reader: Reader, memory: Memory): Promise<MemoryWrite[]> {
  const { engine, namespace, dir } = reader;
  const { name, isNamedByFile } = memory.graph;
  const filePlace = filePlaceOf(engine, dir, memory.graph);
  const claims = await engine.store.memory(namespace, claimsOn(name));
  // A graph that states the name says which file it was, if that had a memory of its own.
  const claim = isNamedByFile ? filePlace : `as ${Object.hasOwn(claims, filePlace) ? filePlace : name}`;
  if (Object.hasOwn(claims, claim)) return [];
  const others = Object.keys(claims);
  const values = isNamedByFile
    ? await memoryLeftTo(reader, memory, others.length === 0)
    : await engine.store.memory(namespace, filePlace);
  // Until a graph has stated the name, what lies under it is older than what the file has.
  const ifAbsent = isNamedByFile || others.some((other) => other.startsWith("as "));
  const graph = placeOf(engine, dir, memory.graph);
  return [
    ...Object.entries(values).map(([key, value]) => ({ graph, key, value, append: false, ifAbsent })),
    { graph: claimsOn(name), key: claim, value: true, append: false },
  ];
}

/** A plan of version 1 has its memory under its name, until its file takes that from there. */
async function placeInVersion1(
  { engine, namespace, dir }: Reader,
  { graph, written }: Memory,
): Promise<string> {
  if (written.size === 0) return graph.name;
  const place = filePlaceOf(engine, dir, graph);
  const claims = await engine.store.memory(namespace, claimsOn(graph.name));
  return Object.hasOwn(claims, place) && !Object.hasOwn(claims, `as ${place}`) ? place : graph.name;
}

/** Where such a run is to write when it goes on. */
export async function movedMemory(
  engine: Engine,
  { run, program }: Opened,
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
