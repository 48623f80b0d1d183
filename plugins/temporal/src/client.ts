import { type Executor, GraphError, type StoredRun } from "@graph/runtime";
import { Client, WorkflowNotFoundError } from "@temporalio/client";
import { connect, explain, type Link, rootOf } from "./connection.ts";
import { PROTOCOL_VERSION, WAKE_SIGNAL, WORKFLOW, type WorkflowInput, workflowIdOf } from "./protocol.ts";
import { DEFAULT_ADDRESS, type Settings } from "./settings.ts";

const SCHEME = "temporal://";
const CALL_TIMEOUT_MS = 60_000;
const LOOK_TIMEOUT_MS = 3000;

interface Place {
  address: string;
  namespace: string;
  taskQueue: string;
}

/** Starts and signals the workflows of runs. All else that a caller needs is in the store. */
export class TemporalExecutor implements Executor {
  readonly apiVersion = 1;
  readonly #settings: Settings;
  readonly #connections = new Map<string, Promise<Link>>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async place(): Promise<string> {
    const { address = DEFAULT_ADDRESS, namespace, taskQueue } = this.#settings;
    await this.#clientAt({ address, namespace, taskQueue });
    return SCHEME + [address, ...[namespace, taskQueue].map(encodeURIComponent)].join("/");
  }

  async wake(run: StoredRun): Promise<void> {
    const place = this.#placeOf(run);
    const input: WorkflowInput = { version: PROTOCOL_VERSION, id: run.id, createdAt: run.createdAt };
    try {
      const client = await this.#clientAt(place);
      await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () =>
        client.workflow.signalWithStart(WORKFLOW, {
          workflowId: workflowIdOf(run),
          taskQueue: place.taskQueue,
          args: [input],
          signal: WAKE_SIGNAL,
          // A workflow that cannot replay its history, after an upgrade, fails. The next one goes on from the journal.
          retry: { maximumInterval: "1 minute" },
        }),
      );
    } catch (error) {
      const { code, message } = explain(error, place.address, { ...this.#settings, ...place });
      throw new GraphError(
        code,
        `${message} Run "${run.id}" is kept, with any answer or cancel: resume it then.`,
      );
    }
  }

  async inspect(run: StoredRun): Promise<string | undefined> {
    const place = this.#placeOf(run);
    const { address, namespace, taskQueue } = place;
    const client = await this.#clientAt(place);
    const handle = client.workflow.getHandle(workflowIdOf(run));
    const look = <T>(call: () => Promise<T>): Promise<T> =>
      client.withDeadline(Date.now() + LOOK_TIMEOUT_MS, call);
    let problem: string;
    try {
      const { status } = await look(() => handle.describe());
      if (status.name === "RUNNING" || status.name === "CONTINUED_AS_NEW") {
        const queue = { namespace, taskQueue: { name: taskQueue } };
        const { pollers } = await look(() => client.workflowService.describeTaskQueue(queue));
        return pollers.length > 0
          ? undefined
          : `No worker serves the task queue "${taskQueue}" at ${address}. The run waits for one.`;
      }
      problem = await look(() => handle.result()).then(
        () => "It has completed.",
        (error: unknown) => `${rootOf(error).message}`.replace(/\.?$/, "."),
      );
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError))
        return `Temporal at ${address} does not answer. The run waits for it.`;
      problem = "Temporal does not know it.";
    }
    throw new GraphError(
      "workflow-ended",
      `The workflow of run "${run.id}" is not running. ${problem} A resume starts a new one.`,
    );
  }

  async discard(run: StoredRun): Promise<void> {
    const client = await this.#clientAt(this.#placeOf(run));
    const handle = client.workflow.getHandle(workflowIdOf(run));
    try {
      await client.withDeadline(Date.now() + LOOK_TIMEOUT_MS, () => handle.terminate("Its run was deleted."));
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      Array.from(this.#connections.values(), async (opening) => (await opening).close()),
    );
  }

  /** The same server may have another address from here, so one that is given goes before the run's. */
  #placeOf({ id, executor = "" }: StoredRun): Place {
    if (!executor.startsWith(SCHEME))
      throw new GraphError("missing-executor", `Run "${id}" is held by ${executor}, and not by Temporal.`);
    const [address = "", namespace = "", taskQueue = ""] = executor
      .slice(SCHEME.length)
      .split("/")
      .map(decodeURIComponent);
    return { address: this.#settings.address ?? address, namespace, taskQueue };
  }

  async #clientAt({ address, namespace }: Place): Promise<Client> {
    const key = `${address}/${namespace}`;
    const opening = this.#connections.get(key) ?? connect(address, { ...this.#settings, namespace });
    this.#connections.set(key, opening);
    opening.catch(() => this.#connections.delete(key));
    return new Client({ connection: (await opening).connection, namespace });
  }
}
