import type { JsonObject } from "@graph/spec/json";
import type { GraphPlan } from "@graph/spec/plan";
import type { Engine } from "../runs/engine.ts";
import { readMemory } from "../stores/reading.ts";

export interface Reader {
  engine: Engine;
  /** As the store has it. */
  namespace: string;
  dir: string | undefined;
}

/** A memory as the store has it, with references to its credentials. */
export async function valuesAt({ engine, namespace }: Reader, place: string): Promise<JsonObject> {
  return (await readMemory(engine.store, namespace, place)).value;
}

const withSlashes = (path: string): string => path.replaceAll("\\", "/").replace(/\/$/, "");

/** The folder of a graph's file. `dir` is that of the root graph. */
export function folderOf({ extensions }: Engine, dir: string | undefined, graph: GraphPlan): string {
  return withSlashes(extensions.platform.resolve(dir ?? ".", graph.dir));
}

/** Where a store keeps the memory of a file that states no name: under its path, from the store's project if it is in that. */
export function filePlaceOf(engine: Engine, dir: string | undefined, graph: GraphPlan): string {
  const path = `${folderOf(engine, dir, graph)}/${graph.name}`;
  const inside = /^(.*\/)\.graph\/[^/]+$/.exec(withSlashes(engine.store.file ?? ""))?.[1];
  return inside !== undefined && path.startsWith(inside) ? `./${path.slice(inside.length)}` : path;
}

export function placeOf(engine: Engine, dir: string | undefined, graph: GraphPlan): string {
  return graph.isNamedByFile ? filePlaceOf(engine, dir, graph) : graph.name;
}

/** A memory of the store's own, whose keys are the files that have taken what they had under `name`. */
export const claimsOn = (name: string): string => `\u001fclaims ${name}`;
