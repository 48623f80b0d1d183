import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Settings } from "./options.ts";

/**
 * The thread's program. It is text, so that there is no file for a build to lose. It loads the client and connects
 * only once the main thread is late, which renews after a third of the term.
 */
const PROGRAM = `
const { pgPath, client, sql, holder, termMs, longestMs, renewals } = require("node:worker_threads").workerData;
let [seen, seenAt, renewedAt] = [0, performance.now(), performance.now()];

async function renew() {
  const connection = new (require(pgPath).Client)({ ...client, query_timeout: termMs }).on("error", () => {});
  try {
    await connection.connect();
    await connection.query(sql, [holder]);
  } finally {
    connection.end().catch(() => {});
  }
}

async function look() {
  const [now, count] = [performance.now(), Atomics.load(renewals, 0)];
  if (count !== seen) [seen, seenAt, renewedAt] = [count, now, now];
  if (now - renewedAt > 0.4 * termMs && now - seenAt + termMs < longestMs)
    await renew().then(() => (renewedAt = now), () => {});
  setTimeout(look, termMs / 15);
}
look();
`;

/**
 * Renews a holder's leases from another thread while its own is blocked, as by a handler that calls `execSync`.
 * A process that is dead, stopped or cut off renews from neither.
 */
export class Heartbeat {
  readonly #settings: Settings;
  readonly #holder: string;
  readonly #renewals = new Int32Array(new SharedArrayBuffer(4));
  #worker: Worker | undefined;
  #mayStart = true;

  constructor(settings: Settings, holder: string) {
    this.#settings = settings;
    this.#holder = holder;
  }

  /** A process that only reads never needs the thread. */
  start(): void {
    if (!this.#mayStart) return;
    this.#mayStart = false;
    const { client, schema, leaseSeconds, blockedSeconds } = this.#settings;
    // The client hides a private key from enumeration, and so from a copy.
    const ssl = typeof client.ssl === "object" ? { ...client.ssl, key: client.ssl.key } : client.ssl;
    const warn = ({ name, code }: NodeJS.ErrnoException): void =>
      process.emitWarning(
        `The PostgreSQL store could not start its heartbeat thread (${typeof code === "string" ? code : name}), so a handler that blocks for ${leaseSeconds} s loses its run. Keep "pg" out of your bundle, and functions out of "ssl".`,
      );
    try {
      const workerData = {
        pgPath: createRequire(import.meta.url).resolve("pg"),
        client: { ...client, ssl },
        sql: `UPDATE "${schema}".holders SET renewed_at = clock_timestamp() WHERE id = $1`,
        holder: this.#holder,
        termMs: leaseSeconds * 1000,
        longestMs: blockedSeconds * 1000,
        renewals: this.#renewals,
      };
      // The program's own loaders and preloads have no business in this thread.
      const env = { ...process.env, NODE_OPTIONS: "" };
      this.#worker = new Worker(PROGRAM, { eval: true, workerData, execArgv: [], env }).on("error", warn);
      this.#worker.unref();
    } catch (error) {
      warn(error as Error);
    }
  }

  /** The main thread has renewed them itself. */
  renewed(): void {
    Atomics.add(this.#renewals, 0, 1);
  }

  async stop(): Promise<void> {
    this.#mayStart = false;
    await this.#worker?.terminate();
  }
}
