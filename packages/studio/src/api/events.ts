import type { RunEvent } from "@graph/runtime";
import { createParser } from "eventsource-parser";
import { ApiError, runUrl, send } from "./client.ts";

export interface Follower {
  /** The position of the last stored event that it has. */
  position: number;
  hear(event: RunEvent): void;
  /** On each connection, the server sends the tokens of an unfinished reply again. */
  connected(): void;
  lost(): void;
}

const LONGEST_PAUSE_MS = 5000;

/** Gives whether the stream came to the run's end. */
async function listen(id: string, follower: Follower, signal: AbortSignal): Promise<boolean> {
  const headers = follower.position > 0 ? { "last-event-id": String(follower.position) } : undefined;
  // Not an EventSource, which cannot send the token.
  const response = await send(`${runUrl(id, "events")}?follow=true`, { headers, signal });
  follower.connected();
  let hasEnded = false;
  const parser = createParser({
    onEvent(message) {
      const event: RunEvent | { event: "end" } = JSON.parse(message.data);
      if (message.id) follower.position = Number(message.id);
      if (event.event === "end") hasEnded = true;
      else follower.hear(event);
    },
  });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader?.read(); chunk?.value && !signal.aborted; chunk = await reader?.read())
    parser.feed(chunk.value);
  return hasEnded;
}

/** Gives a run's events to `follower` until it ends, each stored one once, however often the connection drops. */
export async function followRun(id: string, follower: Follower, signal: AbortSignal): Promise<void> {
  for (let pause = 250; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const before = follower.position;
    try {
      if (await listen(id, follower, signal)) return;
    } catch (error) {
      if (error instanceof ApiError && [401, 403, 404].includes(error.status)) return;
    }
    if (signal.aborted) return;
    follower.lost();
    if (follower.position > before) pause = 250;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
