import type { Host } from "@graph/runtime";

/** As `host.follow`, but it throws if the run has lost its process and cannot go on here. Only `wait` tells of that. */
export async function* followOrFail(host: Host, id: string, gone: AbortSignal): ReturnType<Host["follow"]> {
  const [stuck, over] = [new AbortController(), new AbortController()];
  host.wait(id, { signal: over.signal }).catch((error: unknown) => over.signal.aborted || stuck.abort(error));
  try {
    for await (const followed of host.follow(id, { signal: AbortSignal.any([gone, stuck.signal]) })) {
      // Otherwise `wait` would replay the run for a result that nobody reads.
      if (followed.event.event === "run_end") over.abort();
      yield followed;
    }
    stuck.signal.throwIfAborted();
  } finally {
    over.abort();
  }
}
