import type { Runtime } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Calls } from "./calls.ts";
import type { Feed } from "./feed.ts";

const LONGEST_RETRY_MS = 5 * 60_000;

interface Parts {
  runtime: Runtime;
  calls: Calls;
  feed: Feed;
  warn(message: string): void;
}

/** Takes up the store's runs whose holder has died or whose time has come, whichever process began them. */
export function keepRuns({ runtime, calls, feed, warn }: Parts, everyMs: number): () => Promise<void> {
  /** A run that this server cannot go on with, such as one that needs another program's handlers, is tried ever less often. */
  let refused = new Map<string, { retryAt: number; waitMs: number }>();
  let isStopped = false;
  let isFailing = false;
  let timer: NodeJS.Timeout | undefined;

  async function takeUp(id: string): Promise<void> {
    try {
      await calls.begin(id, (hooks) => runtime.takeUp(id, hooks));
      refused.delete(id);
    } catch (error) {
      const waitMs = Math.min(2 * (refused.get(id)?.waitMs ?? everyMs), LONGEST_RETRY_MS);
      if (!refused.has(id) && !isStopped) warn(`Run "${id}" cannot go on here: ${messageOf(error)}`);
      refused.set(id, { retryAt: Date.now() + waitMs, waitMs });
    }
  }

  /** Gives the time of the next sweep. */
  async function sweep(): Promise<number> {
    const open = [
      ...(await runtime.list({ status: "running" })),
      ...(await runtime.list({ status: "paused" })),
    ].filter(({ executor }) => executor === undefined);
    const ids = new Set(open.map(({ id }) => id));
    refused = new Map([...refused].filter(([id]) => ids.has(id)));
    let next = Date.now() + everyMs;
    for (const { id, status, wakeAt = Infinity } of open.reverse()) {
      const dueAt = Math.max(status === "running" ? 0 : wakeAt, refused.get(id)?.retryAt ?? 0);
      if (dueAt > Date.now()) next = Math.min(next, dueAt);
      else if (!isStopped && !calls.isFull && !feed.isHeld(id)) await takeUp(id);
    }
    return next;
  }

  async function tick(): Promise<void> {
    let next = Date.now() + everyMs;
    try {
      next = await sweep();
      isFailing = false;
    } catch (error) {
      if (!isFailing && !isStopped) warn(`Cannot look for runs to take up: ${messageOf(error)}`);
      isFailing = true;
    }
    if (isStopped) return;
    timer = setTimeout(
      () => {
        sweeping = tick();
      },
      Math.max(next - Date.now(), 1),
    ).unref();
  }

  let sweeping = tick();
  return () => {
    isStopped = true;
    clearTimeout(timer);
    return sweeping;
  };
}
