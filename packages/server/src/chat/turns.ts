import { createHash } from "node:crypto";
import type { Store, StoredRun } from "@graph/runtime";
import { readSaid, standingTurns } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";

const OURS = /^(chat-[0-9a-f]{32})(-[0-9a-f]{8})?$/;

const digest = (...texts: string[]): string =>
  createHash("sha256").update(JSON.stringify(texts)).digest("hex");

/** The id of the user's message in a turn that something else began. */
export const standInId = (run: string): string => `${run}:user`;

export const isOurs = (run: string): boolean => OURS.test(run);

/** A turn of which only the thread's entry is left. */
export interface PrunedTurn {
  id: string;
  status: "pruned";
  threadLength: number;
  /** Undefined if the thread has only its history of the turn. */
  said(): ReturnType<typeof readSaid>;
}

export type ChatTurn = StoredRun | PrunedTurn;

/** Each list keeps its order. A pruned turn comes before the runs that began after it. */
function merged(runs: readonly StoredRun[], pruned: readonly PrunedTurn[]): ChatTurn[] {
  const all: ChatTurn[] = [];
  let next = 0;
  for (const run of runs) {
    for (let turn = pruned[next]; turn && turn.threadLength < run.threadLength; turn = pruned[++next])
      all.push(turn);
    all.push(run);
  }
  return all.concat(pruned.slice(next));
}

/**
 * The turns of one chat. Each is a run, whose id is also that of its reply. The id is made from that of the user's
 * message, so a request that comes twice finds its run, in whichever process.
 */
export class Turns {
  readonly #store: Store;
  readonly #name: { namespace: string; thread: string };
  readonly #graph: string | undefined;

  /** `name` has the namespace as it is stored. With `graph`, the turns of other graphs are left out. */
  constructor(store: Store, name: { namespace: string; thread: string }, graph?: string) {
    this.#store = store;
    this.#name = name;
    this.#graph = graph;
  }

  #isOfGraph({ graph }: { graph: string }): boolean {
    return this.#graph === undefined || graph === this.#graph;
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
    const run = /\p{Cc}/u.test(id) ? undefined : await this.#store.get(id);
    const { namespace, thread } = this.#name;
    return run?.namespace === namespace && run.thread === thread && this.#isOfGraph(run) ? run : undefined;
  }

  /** The latest run. Refuses a thread of another graph, which may hold what this one's users must not read. */
  async latest(): Promise<StoredRun | undefined> {
    const store = this.#store;
    const [[thread], [run]] = await Promise.all([
      store.threads(this.#name),
      store.list({ ...this.#name, limit: 1 }),
    ]);
    if (thread?.thread !== this.#name.thread || this.#isOfGraph(thread)) return run;
    throw new GraphError(
      "id-taken",
      `The chat "${thread.thread}" belongs to another graph. Choose another id.`,
    );
  }

  /** Those that have been neither rewound nor replaced, oldest first. */
  async standing(): Promise<ChatTurn[]> {
    const { namespace, thread } = this.#name;
    const runs = await this.#store.list(this.#name);
    const entries = await this.#store.thread(namespace, thread);
    const counted = standingTurns(entries, 0).standing;
    /** The lengths that the thread has had on the way to what it is now. */
    const lengths = new Set([0, ...counted.map(({ position }) => position + 1)]);
    // A turn that was resumed has two entries, of which the later counts.
    const kept = new Map(counted.map((turn) => [turn.run, turn]));
    const added = new Set(entries.map(({ run }) => run));
    const stored = new Set(runs.map(({ id }) => id));
    const pruned = counted.flatMap((turn): PrunedTurn[] => {
      const { run: id, position, entry } = turn;
      if (id === undefined || stored.has(id) || kept.get(id) !== turn) return [];
      const said: PrunedTurn["said"] = async () => {
        const found = await readSaid(this.#store, namespace, entry);
        return found && this.#isOfGraph(found) ? found : undefined;
      };
      return [{ id, status: "pruned", threadLength: position, said }];
    });
    const standing: ChatTurn[] = [];
    const places = new Map<string, number>();
    // A run that added nothing to the thread leaves no trace there when it is taken back. Its successor's id tells.
    for (const turn of merged(runs.reverse(), pruned)) {
      const key = this.keyOf(turn.id);
      for (const { id } of standing.splice(places.get(key) ?? standing.length)) places.delete(this.keyOf(id));
      places.set(key, standing.push(turn) - 1);
    }
    return standing.filter((turn) => {
      if (turn.status === "pruned") return true;
      if (!this.#isOfGraph(turn)) return false;
      const { id, status, threadLength: at } = turn;
      if (added.has(id)) return kept.has(id);
      // Version 1 did not store a turn's run.
      const hasTurn =
        status === "ok" && entries[at] && !entries[at].run && entries[at].rewindsTo === undefined;
      return lengths.has(hasTurn ? at + 1 : at);
    });
  }
}
