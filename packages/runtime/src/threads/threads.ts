import { once } from "../once.ts";
import type { Engine } from "../runs/engine.ts";
import type { Threads } from "./types.ts";

const reading = once(() => import("./reading.ts"));
const rewinding = once(() => import("./rewinding.ts"));

/** Each call loads its code on demand, since few programs make them. */
export function threadsOf(engine: Engine): Threads {
  return {
    list: async (query = {}) => (await import("./finding.ts")).listThreads(engine, query),
    get: async (id, options = {}) => (await reading()).getThread(engine, id, options),
    rewind: async (id, messageId, options = {}) =>
      (await rewinding()).rewindThread(engine, id, messageId, options),
    delete: async (id, options = {}) => (await import("./deleting.ts")).deleteThread(engine, id, options),
  };
}
