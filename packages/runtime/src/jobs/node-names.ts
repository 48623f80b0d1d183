import { freezeJson, type JsonObject } from "@graph/spec/json";
import type { ToolContext, Value } from "../extensions/handler.ts";
import { keyOf } from "../scheduler/keys.ts";
import { READ_ONLY } from "../scheduler/read-only.ts";
import type { Visit } from "../scheduler/run.ts";
import type { Job } from "./job.ts";

/** Looks each result up when it is read, so that a handler's cost does not grow with the graph. */
function resultsOf(visit: Visit): JsonObject {
  const { byId } = visit.frame.graph;
  const has = (id: string | symbol): id is string =>
    typeof id === "string" && visit.frame.resultOf(byId.get(id)) !== undefined;
  return new Proxy<JsonObject>(
    {},
    {
      ...READ_ONLY,
      get: (plain, id) =>
        typeof id === "string" && byId.has(id) ? visit.member("results", id) : Reflect.get(plain, id),
      has: (_, id) => has(id),
      ownKeys: () => [...byId.keys()].filter(has),
      getOwnPropertyDescriptor: (_, id) =>
        has(id) ? { value: visit.member("results", id), enumerable: true, configurable: true } : undefined,
    },
  );
}

/** The expression names as properties. They are getters, so what a handler does not read costs nothing. */
export class NodeNames implements ToolContext {
  readonly #job: Job;
  readonly #key: string | undefined;

  constructor(job: Job, key?: string) {
    this.#job = job;
    this.#key = key;
  }

  #read(name: string): Value {
    return freezeJson(this.#job.visit.value(name), name);
  }

  get input(): Value {
    return this.#read("input");
  }
  get vars(): Value {
    return this.#read("vars");
  }
  get memory(): Value {
    return this.#read("memory");
  }
  get received(): Value {
    return this.#read("received");
  }
  get errors(): Value {
    return this.#read("errors");
  }
  get previous(): Value {
    return this.#read("previous");
  }
  get visit(): number {
    return this.#read("visit");
  }
  get item(): Value {
    return this.#read("item");
  }
  get index(): number | null {
    return this.#read("index");
  }
  get run(): Value {
    return this.#read("run");
  }
  get state(): Value {
    return this.#job.visit.frame.state.view();
  }
  get results(): Value {
    return resultsOf(this.#job.visit);
  }
  get cwd(): string {
    return this.#job.services.cwd;
  }
  get signal(): AbortSignal {
    return this.#job.signal;
  }
  get media(): ToolContext["media"] {
    return this.#job.media;
  }
  get key(): string {
    return this.#key ?? keyOf(this.#job.visit);
  }
}
