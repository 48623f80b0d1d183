import type { ModelChunk } from "@graph/runtime";
import type { Endpoint } from "./endpoint.ts";
import { requestError, responseError, streamCut } from "./errors.ts";
import { followSignal } from "./signal.ts";

/** Turns one protocol's events into chunks. It reads one reply. */
export interface ReplyReader<Event> {
  /** The model has written something, even if no chunk shows it yet. */
  readonly outputBegan: boolean;
  read(event: Event): Iterable<ModelChunk>;
  /** The last chunks, ending in `finish`; undefined if the terminal event never came. */
  end(): ModelChunk[] | undefined;
}

/**
 * Sends a request and reads its reply. It always ends with a `finish` chunk or an error, even if the stream just stops.
 */
export async function* streamReply<Event>(
  endpoint: Endpoint,
  reader: ReplyReader<Event>,
  signal: AbortSignal,
  open: (signal: AbortSignal) => Promise<AsyncIterable<Event>>,
): AsyncGenerator<ModelChunk> {
  const request = followSignal(signal);
  let events: AsyncIterable<Event> | undefined;
  try {
    events = await open(request.signal);
    for await (const event of events) {
      signal.throwIfAborted();
      yield* reader.read(event);
    }
  } catch (thrown) {
    signal.throwIfAborted();
    throw events ? responseError(thrown, endpoint, reader.outputBegan) : requestError(thrown, endpoint);
  } finally {
    request.release();
  }
  // Both SDKs end an aborted stream as if it were whole.
  signal.throwIfAborted();
  const last = reader.end();
  if (!last) throw streamCut(endpoint, "the stream ended before the model finished");
  yield* last;
}
