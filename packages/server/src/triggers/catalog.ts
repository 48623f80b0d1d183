import { createHash } from "node:crypto";
import type { Graph } from "@graph/runtime";
import { type CronTrigger, type Trigger, triggersOf, type WebhookTrigger } from "@graph/spec/internal";
import { canonicalJson, type Json } from "@graph/spec/json";
import type { GraphFiles } from "../folder/graph-files.ts";
import type { Inspection } from "../folder/inspect.ts";

/** A trigger in the folder. */
export interface Entry<T extends Trigger = Trigger> {
  trigger: T;
  path: string;
  /** Absent while the file has an error. */
  graph: Graph | undefined;
  /** The same on every replica, and after an edit that leaves it the same trigger. */
  key: string;
}

export interface Listing {
  crons: Entry<CronTrigger>[];
  /** By name. More than one is a mistake. */
  hooks: Map<string, Entry<WebhookTrigger>[]>;
  problems: string[];
}

type Found = { graph: Graph; isBroken?: boolean };

/** A module that hangs as it loads must not stop the other graphs' triggers. */
const LONGEST_LOAD_MS = 5000;

export const hashOf = (parts: Json): string =>
  createHash("sha256").update(canonicalJson(parts)).digest("hex");

/** The triggers of the folder's graphs. Those of a file that breaks stay listed, so that they are not taken for removed. */
export class Catalog {
  readonly #files: GraphFiles;
  /** A server with a mock script must not use up the ticks and deliveries of a real one. */
  readonly #mode: string;
  readonly #opened = new WeakSet<Inspection>();
  #found = new Map<string, Found>();

  constructor(files: GraphFiles, mode: string) {
    this.#files = files;
    this.#mode = mode;
  }

  async read(): Promise<Listing> {
    const found = new Map<string, Found>();
    const problems: string[] = [];
    for (const listed of await this.#files.all()) {
      const { path, text, graph, diagnostics, isUnchecked } = await this.#checked(listed);
      const earlier = this.#found.get(path);
      if (graph) {
        if (triggersOf(graph).length > 0) found.set(path, { graph });
        continue;
      }
      if (earlier) found.set(path, { ...earlier, isBroken: true });
      else if (!/\btriggers["']?\s*:/.test(text)) continue;
      const error = diagnostics.find(({ severity }) => severity === "error");
      const until = isUnchecked
        ? "it has loaded."
        : `it is valid. ${error?.file}:${error?.line}: ${error?.message}`;
      problems.push(`The triggers of ${path} are off until ${until}`);
    }
    this.#found = found;
    return this.#listing(problems);
  }

  /** A graph in TypeScript is run only if it may have triggers. */
  async #checked(listed: Inspection): Promise<Inspection> {
    const { path, text, isUnchecked } = listed;
    const mayHave = /\btriggers\b/.test(text) || this.#found.has(path);
    if (!isUnchecked || !mayHave || this.#opened.has(listed)) return listed;
    this.#opened.add(listed);
    let timer: NodeJS.Timeout | undefined;
    const tooLate = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), LONGEST_LOAD_MS);
    });
    return (
      (await Promise.race([this.#files.open(path), tooLate]).finally(() => clearTimeout(timer))) ?? listed
    );
  }

  #listing(problems: string[]): Listing {
    const listing: Listing = { crons: [], hooks: new Map(), problems };
    const counts = new Map<string, number>();
    for (const [path, { graph, isBroken }] of this.#found) {
      const where = { path, graph: isBroken ? undefined : graph };
      // Triggers with the same times are told apart by a number, which must not depend on their order in the file.
      const sorted = triggersOf(graph).toSorted((a, b) => (canonicalJson(a) < canonicalJson(b) ? -1 : 1));
      for (const trigger of sorted) {
        if ("webhook" in trigger) {
          const entry = { ...where, trigger, key: hashOf([this.#mode, trigger.webhook]) };
          listing.hooks.set(trigger.webhook, [...(listing.hooks.get(trigger.webhook) ?? []), entry]);
          continue;
        }
        const name = graph.plan.isNamedByFile ? path : graph.plan.name;
        const times = hashOf([this.#mode, name, trigger.namespace, trigger.cron, trigger.timezone]);
        const number = counts.get(times) ?? 0;
        counts.set(times, number + 1);
        listing.crons.push({ ...where, trigger, key: hashOf([times, number]) });
      }
    }
    for (const [name, entries] of listing.hooks) {
      const paths = entries.map(({ path }) => path).join(" and ");
      if (entries.length > 1)
        problems.push(`The webhook "${name}" is off, since ${paths} have it. Rename one.`);
      for (const { path, trigger } of entries.filter(({ trigger }) => !secretOf(trigger)))
        problems.push(`The webhook "${name}" of ${path} is off, since ${trigger.secretEnv} is not set.`);
    }
    return listing;
  }
}

export function secretOf({ secretEnv }: WebhookTrigger): string | undefined {
  const secret = process.env[secretEnv];
  return typeof secret === "string" && secret.trim() !== "" ? secret : undefined;
}
