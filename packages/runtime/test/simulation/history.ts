import type { JournalEvent, Json } from "@graph/runtime";
import { type Facts, mix, type Shop, writesOf } from "./graphs.ts";

export type Writes = Record<string, unknown>;
type Message = { id?: string };

/** A run's journal, read by the rules of the manual and not by the scheduler. */
export interface History {
  /** What reached the run's own state, in order. */
  writes: Writes[];
  /** Each visit that succeeded, in any attempt of what is around it. */
  finished: { id: string; facts: Facts; value: Json; position: number }[];
  /** Graphs and maps that succeeded without each of their parts, or with one too often. */
  miscounts: string[];
}

/** What has ended inside one attempt of the run, a child or a map, by the last part of each path. */
type Inside = { name: string; writes: Writes[] }[];

const isIndex = (name: string): boolean => /^\d+$/.test(name);

export function nodeAt(shop: Shop, path: string): { id: string; facts: Facts | undefined } {
  const [name, map] = path.split("/").reverse();
  return isIndex(name)
    ? { id: map, facts: shop.facts.get(`${map}/each`) }
    : { id: name, facts: shop.facts.get(name) };
}

export function historyOf(
  shop: Shop,
  journal: readonly JournalEvent[],
  amount: number,
  word: string,
): History {
  const root: Inside = [];
  const insides = new Map([["", root]]);
  const results = new Map<number, Json>();
  const history: History = { writes: [], finished: [], miscounts: [] };

  const count = (path: string, inside: Inside, { members = [], items = 0 }: Partial<Facts>): void => {
    const expected = [
      ...members.map((id) => [id, shop.facts.get(id)?.visits]),
      ...Array.from({ length: items }, (_, index) => [String(index), 1]),
    ];
    for (const [part, visits] of expected) {
      const found = inside.filter(({ name }) => name === part).length;
      if (found !== visits) history.miscounts.push(`${path}/${part} ended ${found} times, and not ${visits}`);
    }
  };
  const leave = (path: string, writes: Writes[]): void => {
    const slash = path.lastIndexOf("/");
    insides.get(path.slice(0, Math.max(slash, 0)))?.push({ name: path.slice(slash + 1), writes });
  };

  /** The tasks that have failed and ended. A resume may start one of them again. */
  const failed = new Set<number>();
  for (const [position, event] of journal.entries()) {
    const isSettled = event.event === "aborted" && journal[position + 1]?.event === "branch_failed";
    if (isSettled || event.event === "skipped" || event.event === "routed") failed.add(event.task);
    else if (event.event === "start" && failed.delete(event.task)) {
      const slash = event.node.lastIndexOf("/");
      const inside = insides.get(event.node.slice(0, Math.max(slash, 0))) ?? [];
      inside.splice(
        inside.findLastIndex(({ name }) => name === event.node.slice(slash + 1)),
        1,
      );
    }
    if (event.event === "run_resume" && event.set) root.push({ name: "", writes: [event.set] });
    else if (event.event === "run_end" && event.status === "ok") count("", root, shop);
    else if (event.event === "expand") insides.set(event.node, []);
    else if (event.event === "result") results.set(event.task, event.value);
    else if (event.event === "skipped" || event.event === "routed") leave(event.node, []);
    else if (event.event === "branch_failed") leave(`${event.node}/${event.branch}`, []);
    if (event.event !== "done") continue;
    const { id, facts } = nodeAt(shop, event.node);
    if (!facts) continue;
    const inside = insides.get(event.node) ?? [];
    if (facts.kind === "map") inside.sort((a, b) => Number(a.name) - Number(b.name));
    count(event.node, inside, facts);
    leave(event.node, [...inside.flatMap(({ writes }) => writes), writesOf(id, facts.fields, amount, word)]);
    history.finished.push({ id, facts, value: results.get(event.task) ?? null, position });
  }
  history.writes = root.flatMap(({ writes }) => writes);
  return history;
}

export const EMPTY_THREAD = { total: 0, log: [], seen: {}, chat: [], mixed: null, last: null };

const REDUCERS = {
  total: (current: number, written: number) => current + written,
  log: (current: string[], written: string[]) => [...current, ...written],
  seen: (current: object, written: object) => ({ ...current, ...written }),
  chat(current: Message[], [written]: Message[]) {
    const known = current.findIndex(({ id }) => id !== undefined && id === written.id);
    return known < 0 ? [...current, written] : current.with(known, written);
  },
  mixed: mix,
  last: (_: unknown, written: unknown) => written,
};

export function fold(start: Writes, all: readonly Writes[]): Writes {
  const state = { ...start };
  for (const writes of all)
    for (const [field, value] of Object.entries(writes)) state[field] = REDUCERS[field](state[field], value);
  return state;
}
