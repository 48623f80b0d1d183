import type { StoredThread } from "@graph/codegen/migrate";
import type { StoreFlags } from "../flags.ts";
import { withRuntime } from "../running/runtime.ts";

/** What a graph has left in the store that a later run or resume will read: its threads, and its paused runs. */
export function storedThreads(graph: string, flags: StoreFlags): Promise<StoredThread[]> {
  return withRuntime(flags, async (runtime) => {
    const found = new Map<string, StoredThread>();
    for (const { id, status, thread, namespace } of await runtime.list({ graph })) {
      const isOpen = status === "paused" || status === "running";
      const key = JSON.stringify(thread === undefined ? id : [namespace, thread]);
      // Newest first, and a thread carries on from its last success.
      if (found.has(key) || !(isOpen || (status === "ok" && thread !== undefined))) continue;
      const { state, waiting } = await runtime.get(id);
      const next = waiting.map(({ node }) => node);
      found.set(key, { thread, namespace, ...(isOpen && { run: id }), fields: Object.keys(state), next });
    }
    return [...found.values()];
  });
}
