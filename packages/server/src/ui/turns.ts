import { createHash } from "node:crypto";
import type { Runtime, StoredRun } from "@graph/runtime";
import { storedNamespace } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";

const OURS = /^(chat-[0-9a-f]{32})(-[0-9a-f]{8})?$/;

const digest = (...texts: string[]): string =>
  createHash("sha256").update(JSON.stringify(texts)).digest("hex");

/** The id of the user's message in a turn that something else began. */
export const standInId = (run: string): string => `${run}:user`;

export const isOurs = (run: string): boolean => OURS.test(run);

/**
 * The turns of one chat. Each is a run, whose id is also that of its reply. The id is made from that of the user's
 * message, so a request that comes twice finds its run, in whichever process.
 */
export class Turns {
  readonly #runtime: Runtime;
  readonly #graph: string;
  readonly #name: { namespace: string; thread: string };

  constructor(runtime: Runtime, graph: string, namespace: string, thread: string) {
    this.#runtime = runtime;
    this.#graph = graph;
    this.#name = { namespace: storedNamespace(namespace, runtime.engine.options.mock !== undefined), thread };
  }

  /** `after` is the chat's latest run, for a message that is answered again. */
  idFor(message: string, after?: string): string {
    const first = `chat-${digest(this.#name.namespace, this.#name.thread, message).slice(0, 32)}`;
    return after === undefined ? first : `${first}-${digest(after).slice(0, 8)}`;
  }

  /** The same for all runs that answer one message. */
  keyOf(run: string): string {
    return OURS.exec(run)?.[1] ?? this.idFor(standInId(run));
  }

  /** Undefined unless the run is of this chat. */
  async find(id: string): Promise<StoredRun | undefined> {
    const run = /\p{Cc}/u.test(id) ? undefined : await this.#runtime.engine.store.get(id);
    const { namespace, thread } = this.#name;
    return run?.namespace === namespace && run.thread === thread && run.graph === this.#graph
      ? run
      : undefined;
  }

  /** The latest run. Refuses a thread of another graph, which may hold what this one's users must not read. */
  async latest(): Promise<StoredRun | undefined> {
    const { store } = this.#runtime.engine;
    const [[thread], [run]] = await Promise.all([
      store.threads(this.#name),
      store.list({ ...this.#name, limit: 1 }),
    ]);
    if (thread?.thread !== this.#name.thread || thread.graph === this.#graph) return run;
    throw new GraphError(
      "id-taken",
      `The chat "${thread.thread}" belongs to another graph. Choose another id.`,
    );
  }

  /** Those that have been neither rewound nor replaced, oldest first. */
  async standing(): Promise<StoredRun[]> {
    const { store } = this.#runtime.engine;
    const runs = await store.list(this.#name);
    const entries = await store.thread(this.#name.namespace, this.#name.thread);
    /** The lengths that the thread has had on the way to what it is now, and the runs that brought it there. */
    const [lengths, kept] = [new Set([0]), new Set<string | undefined>()];
    for (let at = entries.length; at > 0; at = entries[at - 1]?.rewindsTo ?? at - 1) {
      lengths.add(at);
      kept.add(entries[at - 1]?.run);
    }
    const added = new Set(entries.map(({ run }) => run));
    const standing: StoredRun[] = [];
    const places = new Map<string, number>();
    // A run that added nothing to the thread leaves no trace there when it is taken back. Its successor's id tells.
    for (const run of runs.reverse()) {
      const key = this.keyOf(run.id);
      for (const { id } of standing.splice(places.get(key) ?? standing.length)) places.delete(this.keyOf(id));
      places.set(key, standing.push(run) - 1);
    }
    return standing.filter(({ id, graph, status, threadLength: at }) => {
      if (graph !== this.#graph) return false;
      if (added.has(id)) return kept.has(id);
      // Version 1 did not store a turn's run.
      const hasTurn =
        status === "ok" && entries[at] && !entries[at].run && entries[at].rewindsTo === undefined;
      return lengths.has(hasTurn ? at + 1 : at);
    });
  }
}
