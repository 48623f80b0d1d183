import type { JournalEvent, StoredRun } from "@graph/runtime";
import { followOrFail } from "../chat/follow.ts";
import { EventStream, message } from "../http/sse.ts";
import { InlineFiles } from "../media/inline.ts";
import { audienceOf } from "./audience.ts";
import { forEndUser } from "./failures.ts";
import { chunksWithFiles } from "./files.ts";
import { resultAfter } from "./outcome.ts";
import { Presence } from "./presence.ts";
import type { Chunk } from "./protocol.ts";
import { Reply } from "./reply.ts";
import type { Setting } from "./setting.ts";

const STOP_AFTER_SECONDS = 10;

async function* chunksOf(
  setting: Setting,
  id: string,
  seen: number,
  signal: AbortSignal,
): AsyncGenerator<Chunk> {
  const { runtime, host } = setting;
  const { store, held } = runtime.engine;
  const plan = await runtime.plan(id);
  const reply = new Reply(id, audienceOf(plan, setting.mayAnswer));
  yield* reply.start();
  const { length } = (await store.get(id)) as StoredRun;
  // Another process sends only the tokens that are still to come, so a reply that it has begun comes whole.
  const isHere = [...held.keys()].some(({ services }) => services.run.id === id);
  const begun = new Set<number>();
  const journal: JournalEvent[] = [];
  for await (const { event, position, isStored } of followOrFail(host, id, signal)) {
    if (event.event === "model_call" && !isHere && position <= length) begun.add(event.task);
    else if (event.event === "model_call") begun.delete(event.task);
    if (event.event === "token" && begun.has(event.task)) continue;
    const chunks = reply.hear(event);
    if (isStored) journal.push(event as JournalEvent);
    if (position > seen) yield* chunks;
  }
  if (signal.aborted) return;
  const last = reply.end(await resultAfter(runtime, id, plan, journal));
  yield* chunksWithFiles(last, new InlineFiles(runtime, setting.namespace));
}

/** A stop and a reload both close the request. Only a page that reloads comes back. */
async function stopUnlessRejoined(setting: Setting, id: string, presence: Presence): Promise<void> {
  const { runtime, stopAfterSeconds = STOP_AFTER_SECONDS } = setting;
  if (!(await presence.leave(stopAfterSeconds)) || runtime.engine.isClosed) return;
  if ((await runtime.engine.store.get(id))?.status === "running") await runtime.cancel(id);
}

/** A run's reply, less what its first `seen` events gave. */
export function streamOf(setting: Setting, id: string, request: Request, seen = 0): EventStream {
  const { runtime, host, waitUntil, onWarning } = setting;
  const warn = (error: unknown): void => {
    if (!runtime.engine.isClosed) forEndUser(error, onWarning);
  };
  waitUntil?.(host.wait(id).then(() => {}, warn));
  const presence = new Presence(runtime.engine.store, id);
  return new EventStream(
    async function* (gone) {
      const signal = AbortSignal.any([gone, request.signal]);
      try {
        await presence.join();
        for await (const chunk of chunksOf(setting, id, seen, signal)) yield message(chunk);
        if (!signal.aborted) await presence.finish();
      } catch (error) {
        yield message({ type: "error", errorText: forEndUser(error, onWarning).message } satisfies Chunk);
      } finally {
        if (signal.aborted) stopUnlessRejoined(setting, id, presence).catch(warn);
      }
      yield "data: [DONE]\n\n";
    },
    { "X-Vercel-AI-UI-Message-Stream": "v1", "X-Run-Id": encodeURIComponent(id) },
  );
}
