import { checkOptions, GraphError } from "@graph/spec/errors";
import type { StoredRun } from "../extensions/store.ts";
import { Feed } from "../following/feed.ts";
import type { Followed } from "../following/reader.ts";
import type { GraphSource } from "../load.ts";
import { type RunResult, withoutCredentials } from "../result.ts";
import type { Engine } from "../runs/engine.ts";
import { forkRun } from "../runs/fork.ts";
import {
  type DriveOptions,
  type ForkOptions,
  OPTIONS,
  type ResumeOptions,
  type RunOptions,
} from "../runs/options.ts";
import { findRun } from "../runs/reading.ts";
import { resultNow } from "../runs/results.ts";
import { resumeRun } from "../runs/resume.ts";
import { startRun } from "../runs/start.ts";
import { isDue } from "../runs/takeover.ts";
import { type Call, Calls } from "./calls.ts";
import { type FollowOptions, HOST_OPTIONS, type HostOptions, type WaitOptions } from "./options.ts";
import { keepPruning, retainedMs } from "./retention.ts";
import { Sweeper } from "./sweeper.ts";

/** Keeps a store's runs going: it wakes those whose time has come, and takes over those whose process has died. */
export interface Host {
  /** As `run`, but it resolves as soon as the run is stored. The run goes on in the background. */
  start<Input>(
    graph: GraphSource<Input>,
    input?: NoInfer<Input> | string,
    options?: RunOptions,
  ): Promise<HostedRun>;
  resume(id: string, options?: ResumeOptions): Promise<HostedRun>;
  fork(id: string, options: ForkOptions): Promise<HostedRun>;
  /** The run once it has ended or paused, in whichever process, with `${NAME}` for each credential. */
  wait(id: string, options?: WaitOptions): Promise<RunResult<unknown>>;
  /** A run's stored events, and then those that happen, in whichever process, until it ends or pauses. */
  follow(id: string, options?: FollowOptions): AsyncGenerator<Followed, void>;
  /** Takes no more runs. Closing the runtime does this too, and also lets go of those in progress. */
  close(): Promise<void>;
}

export interface HostedRun {
  id: string;
  wait(options?: WaitOptions): Promise<RunResult<unknown>>;
}

/** After one of these the run is taken up again, here or elsewhere. */
const PASSING = /^(closed|store-|lease-lost)/;

function hasReached({ status }: Pick<StoredRun, "status">, { until = "pause" }: WaitOptions): boolean {
  return status !== "running" && (status !== "paused" || until === "pause");
}

function checkWaiting(call: string, options: FollowOptions, known: string[]): void {
  checkOptions(call, options, ["until", "signal", ...known]);
  const { until = "pause", after = 0 } = options;
  if (until !== "pause" && until !== "end")
    throw new GraphError("invalid-call", '"until" must be "pause" or "end".');
  if (!Number.isSafeInteger(after) || after < 0)
    throw new GraphError("invalid-call", '"after" must be a whole number, 0 or more.');
}

export function hostOf(engine: Engine, options: HostOptions): Host {
  checkOptions("host()", options, HOST_OPTIONS);
  engine.assertOpen();
  const { maxRuns = 1000, sweepSeconds = 1, onWarning: warn = (message) => console.warn(message) } = options;
  for (const [name, value] of Object.entries({ maxRuns, sweepSeconds }))
    if (!(value > 0)) throw new GraphError("invalid-call", `"${name}" must be a number above 0.`);
  const keptMs = options.retain === undefined ? undefined : retainedMs(options.retain);
  engine.feed ??= new Feed(engine.store, () => engine.assertOpen());
  const { feed } = engine;
  const calls = new Calls(maxRuns, warn, engine.store);
  const sweeper = new Sweeper(engine, calls, options);
  const stopPruning = keptMs === undefined ? undefined : keepPruning(engine, calls, keptMs, options);

  async function wait(id: string, waiting: WaitOptions = {}): Promise<RunResult> {
    checkWaiting("wait()", waiting, []);
    const { signal } = waiting;
    const first = await findRun(engine, id);
    const isOurs = (run: StoredRun): boolean => isDue(run, engine.now()) && sweeper.accepts(run);
    if (isOurs(first)) await sweeper.takeUp(first);
    let { length } = first;
    const isOver = (run: StoredRun): boolean => {
      const refusal = isOurs(run) && sweeper.refusalOf(id);
      if (refusal && !PASSING.test(Object(refusal).code)) throw refusal;
      ({ length } = run);
      return hasReached(run, waiting) && !isOurs(run);
    };
    for await (const _events of feed.read(id, { after: first.length, isOver, signal }));
    signal?.throwIfAborted();
    return withoutCredentials(await resultNow(engine, id, undefined, length));
  }

  async function begin(id: string, call: Call, { onEvent }: DriveOptions): Promise<HostedRun> {
    const { done } = await calls.begin(id, call, onEvent);
    return {
      id,
      async wait(waiting = {}) {
        checkWaiting("wait()", waiting, []);
        const result = await unlessAborted(done, waiting.signal);
        return result && hasReached(result, waiting) ? result : wait(id, waiting);
      },
    };
  }

  const host: Host = {
    async start(graph, input, given = {}) {
      checkOptions("start()", given, OPTIONS.run);
      const { id = crypto.randomUUID(), idempotent } = given;
      // A request that is sent again must not be told that it was refused while its run goes on.
      if (!(calls.isFull && idempotent && (await engine.store.get(id)))) calls.assertRoom();
      return begin(id, (hooks) => startRun(engine, graph, input, { ...given, id, ...hooks }), given);
    },
    async resume(id, given = {}) {
      checkOptions("resume()", given, OPTIONS.resume);
      calls.assertRoom();
      return begin(id, (hooks) => resumeRun(engine, id, { ...given, ...hooks }), given);
    },
    async fork(original, given) {
      checkOptions("fork()", given, OPTIONS.fork);
      calls.assertRoom();
      const id = given?.id ?? crypto.randomUUID();
      return begin(id, (hooks) => forkRun(engine, original, { ...given, id, ...hooks }), given ?? {});
    },
    wait,
    async *follow(id, following = {}) {
      checkWaiting("follow()", following, ["after"]);
      const { after = 0, signal } = following;
      const isOver = (run: StoredRun): boolean => hasReached(run, following);
      for await (const events of feed.read(id, { after, isOver, signal })) yield* events;
    },
    close() {
      calls.isClosed = true;
      stopPruning?.();
      engine.hosts.delete(entry);
      return sweeper.close();
    },
  };
  const entry = { wake: (run: StoredRun) => sweeper.wake(run), close: host.close };
  engine.hosts.add(entry);
  return host;
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const onAbort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", onAbort));
  });
}
