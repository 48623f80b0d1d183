import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Settings } from "../settings.ts";

export type ActivityId = { workflowId: string; runId: string; activityId: string };

/** The thread's program. It is text, so that there is no file for a build to lose. It connects only once it must. */
const PROGRAM = `
const { parentPort, workerData } = require("node:worker_threads");
const { clientPath, options, namespace, ticks, lateMs, longestMs } = workerData;
const open = new Map();
let [seen, seenAt, connection] = [0, performance.now(), undefined];

parentPort.on("message", ([key, id]) => (id ? open.set(key, id) : open.delete(key)));

setInterval(() => {
  const [now, count] = [performance.now(), Atomics.load(ticks, 0)];
  if (count !== seen) [seen, seenAt] = [count, now];
  if (now - seenAt < lateMs || now - seenAt > longestMs) return;
  for (const [key, id] of open) {
    connection ??= require(clientPath).Connection.lazy({ ...options, interceptors: [] });
    // A timeout or a cancel must not wait for the handler.
    const stopIfCancelled = ({ cancelRequested }) => cancelRequested && open.delete(key);
    connection.workflowService.recordActivityTaskHeartbeatById({ namespace, ...id }).then(stopIfCancelled, () => {});
  }
}, lateMs / 2);
`;

/** As long as a blocked holder keeps its lease in a store. */
const LONGEST_BLOCK_MS = 600_000;
const LATE_MS = 1000;

const keyOf = ({ runId, activityId }: ActivityId): string => `${runId}/${activityId}`;

/** Sends a worker's heartbeats while its event loop is blocked, as by a handler that calls `execSync`. */
export class HeartbeatThread {
  readonly #ticks = new Int32Array(new SharedArrayBuffer(4));
  readonly #worker: Worker;

  constructor(address: string, { namespace, security }: Settings, warn: (message: string) => void) {
    const workerData = {
      clientPath: createRequire(import.meta.url).resolve("@temporalio/client"),
      options: { address, ...security },
      namespace,
      ticks: this.#ticks,
      lateMs: LATE_MS,
      longestMs: LONGEST_BLOCK_MS,
    };
    // The program's own loaders and preloads have no business in this thread.
    const env = { ...process.env, NODE_OPTIONS: "" };
    this.#worker = new Worker(PROGRAM, { eval: true, workerData, execArgv: [], env });
    this.#worker.on("error", ({ message }: Error) =>
      warn(`The heartbeat thread has stopped, so a handler that blocks may be run again: ${message}`),
    );
    this.#worker.unref();
  }

  /** The event loop is turning, and sends the heartbeats itself. */
  tick(): void {
    Atomics.add(this.#ticks, 0, 1);
  }

  add(id: ActivityId): void {
    this.#worker.postMessage([keyOf(id), id]);
  }

  delete(id: ActivityId): void {
    this.#worker.postMessage([keyOf(id)]);
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}
