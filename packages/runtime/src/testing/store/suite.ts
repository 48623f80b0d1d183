import type { Awaitable, Store } from "../../extensions/store.ts";
import { chunkChecks } from "./chunks.ts";
import { dueChecks } from "./due.ts";
import { erasureChecks } from "./erasure.ts";
import { inboxChecks } from "./inbox.ts";
import { journalChecks } from "./journal.ts";
import { leaseChecks } from "./leases.ts";
import { memoryChecks } from "./memory.ts";
import { recordChecks } from "./records.ts";
import { runChecks } from "./runs.ts";
import type { Check } from "./samples.ts";
import { searchChecks } from "./search.ts";
import { textChecks } from "./text.ts";
import { threadChecks } from "./threads.ts";
import { usageChecks } from "./usage.ts";

export interface StoreCase {
  name: string;
  /**
   * Rejects if the store is at fault. `open` is called twice, and must give two handles on the same data, which is
   * empty at first. Both are closed at the end.
   */
  run(open: () => Awaitable<Store>, options?: StoreCaseOptions): Promise<void>;
}

export interface StoreCaseOptions {
  /** How long `watch` may take to notice a post. Default 10,000. */
  patienceMs?: number;
}

const checks = {
  runs: runChecks,
  search: searchChecks,
  due: dueChecks,
  journal: journalChecks,
  leases: leaseChecks,
  inbox: inboxChecks,
  chunks: chunkChecks,
  threads: threadChecks,
  memory: memoryChecks,
  records: recordChecks,
  usage: usageChecks,
  erasure: erasureChecks,
  text: textChecks,
};

/** What every `Store` must do. It needs no test runner, and works under any. */
export const storeCases: readonly StoreCase[] = Object.entries(checks).flatMap(([group, named]) =>
  Object.entries(named).map(([name, check]) => caseOf(`${group}: ${name}`, check)),
);

function caseOf(name: string, check: Check): StoreCase {
  return {
    name,
    async run(open, { patienceMs = 10_000 } = {}) {
      const store = await open();
      let other: Store | undefined;
      try {
        other = await open();
        await check({ store, other, patienceMs });
      } finally {
        await other?.close();
        await store.close();
      }
    },
  };
}
