import type { ModelChunk } from "@graph/runtime";
import type { Endpoint } from "./endpoint.ts";
import { notAReply, requestError, responseError, streamCut, subjectOf } from "./errors.ts";
import { type ReplyShape, ResponseEvents } from "./response-events.ts";
import { followSignal } from "./signal.ts";

/** Turns one protocol's events into chunks. It reads one reply. */
export interface EventReader<Event> {
  /** The model has written something, even if no chunk shows it yet. */
  readonly outputBegan: boolean;
  read(event: Event): Iterable<ModelChunk>;
  /**
   * The last chunks, ending in `finish`; undefined if the reply is not whole.
   * `saidDone` is true after `[DONE]` or a reply in one object, and false if the stream just ended.
   */
  end(saidDone: boolean): ModelChunk[] | undefined;
}

export interface ReplyReader<Event> extends EventReader<Event>, ReplyShape<Event> {}

/** A reply's events, in the batches in which they arrive: a promise for each event would cost more than reading it. */
export interface Events<Event> extends AsyncIterable<Iterable<Event>> {
  readonly saidDone?: boolean;
  /** What came in place of events. */
  readonly stray?: string;
}

/** Tells the runtime that the model is writing something which no other chunk shows yet. Never for a keep-alive. */
export const SIGN_OF_LIFE: ModelChunk = Object.freeze({ type: "text", text: "" });

/** Sends an HTTP request and reads its reply. */
export function streamReply<Event>(
  endpoint: Endpoint,
  reader: ReplyReader<Event>,
  signal: AbortSignal,
  send: (signal: AbortSignal) => Promise<Response>,
): AsyncGenerator<ModelChunk> {
  return streamEvents(endpoint, reader, signal, async (own) => new ResponseEvents(await send(own), reader));
}

/** It always ends with a `finish` chunk or an error, even if the events just stop. */
export async function* streamEvents<Event>(
  endpoint: Endpoint,
  reader: EventReader<Event>,
  signal: AbortSignal,
  open: (signal: AbortSignal) => Promise<Events<Event>>,
): AsyncGenerator<ModelChunk> {
  const request = followSignal(signal);
  let events: Events<Event> | undefined;
  try {
    events = await open(request.signal);
    for await (const batch of events)
      for (const event of batch) {
        signal.throwIfAborted();
        for (const chunk of reader.read(event)) yield chunk;
      }
  } catch (thrown) {
    signal.throwIfAborted();
    throw events ? responseError(thrown, endpoint, reader.outputBegan) : requestError(thrown, endpoint);
  } finally {
    request.release();
  }
  signal.throwIfAborted();
  const last = reader.end(events.saidDone === true);
  if (!last && events.stray && !reader.outputBegan) throw notAReply(endpoint, events.stray);
  if (!last) throw streamCut(endpoint, "the stream ended before the model finished");
  for (const chunk of last) yield withSubject(chunk, endpoint);
}

/** The runtime makes an error of these endings, and does not know the address. */
function withSubject(chunk: ModelChunk, endpoint: Endpoint): ModelChunk {
  if (chunk.type !== "finish" || (chunk.reason !== "error" && chunk.reason !== "refusal")) return chunk;
  return { ...chunk, detail: `${chunk.detail ?? ""} (${subjectOf(endpoint)})`.trimStart() };
}
