import { GraphError, type Runtime } from "@graph/runtime";
import { Client } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import { connect, explain } from "../connection.ts";
import { storeQueueOf } from "../protocol.ts";
import { DEFAULT_ADDRESS, invalid, type Settings, type WorkerOptions } from "../settings.ts";
import { storeActivities, workActivities } from "./activities.ts";
import { workflowBundle } from "./bundle.ts";
import { codecOf } from "./codec.ts";
import { HeartbeatThread } from "./heartbeat-thread.ts";
import { onSdkWarning } from "./logs.ts";
import { HEARTBEAT_EVERY_MS, OpenActivities } from "./open-activities.ts";
import { Runs } from "./runs.ts";
import { workerApiOf } from "./worker-api.ts";

/**
 * The SDK stops a workflow task after 5 s, in a way that can abort the process. A reducer may wait longer than that for
 * a handler that blocks. The option is not in the SDK's types, and this is the value that its debug mode gives it.
 */
const NO_SANDBOX_TIMEOUT = { isolateExecutionTimeout: "4294967295ms" };

export interface TemporalWorker {
  readonly address: string;
  readonly namespace: string;
  readonly taskQueue: string;
  /** Settles once it has stopped. It rejects only after a fault that waiting cannot mend. */
  readonly stopped: Promise<void>;
  /** Takes no more work, and hands back what is not done in `graceSeconds`. The runtime stays open. */
  close(): Promise<void>;
}

export async function start(
  runtime: Runtime,
  settings: Settings,
  options: WorkerOptions,
): Promise<TemporalWorker> {
  const { address = DEFAULT_ADDRESS, namespace, taskQueue, security } = settings;
  const { slots = 100, heartbeatSeconds = 10, graceSeconds = 10, onWarning } = options;
  if (!Number.isInteger(slots) || slots < 1) throw invalid('"slots" must be a whole number, from 1.');
  if (!(heartbeatSeconds >= 2 && heartbeatSeconds < Infinity))
    throw invalid('"heartbeatSeconds" must be a number, from 2.');
  if (!(graceSeconds >= 0 && graceSeconds < Infinity))
    throw invalid('"graceSeconds" must be a number, from 0.');
  if (!runtime?.engine) throw invalid("startWorker() needs what createRuntime() gave.");
  const runs = new Runs(workerApiOf(runtime.engine));
  // A worker that cannot reach its store would take work only to fail it.
  await runs.api.store.get("");

  const { connection, close } = await connect(address, settings, true);
  const stopListening = onSdkWarning(onWarning);
  const dataConverter = { payloadCodecs: [codecOf(runs)] };
  const client = new Client({ connection, namespace, dataConverter });
  const thread = new HeartbeatThread(address, settings, (message) => onWarning?.(message));
  const open = new OpenActivities(client, thread);
  const workers: Worker[] = [];
  let grace: NodeJS.Timeout | undefined;
  const shutDown = (): void => {
    grace ??= setTimeout(() => open.stop(), graceSeconds * 1000);
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  const beating = setInterval(() => {
    open.beat();
    // The SDK stops its workers at a signal, in a program that has set it up itself.
    if (workers.some((worker) => /^(STOPPING|DRAINING)$/.test(worker.getState()))) shutDown();
  }, HEARTBEAT_EVERY_MS);
  let native: NativeConnection | undefined;
  const tidy = async (): Promise<void> => {
    await open.delivered();
    clearInterval(beating);
    clearTimeout(grace);
    await Promise.allSettled([native?.close(), close(), runs.close(), thread.stop()]);
    stopListening();
  };
  try {
    native = await NativeConnection.connect({ address, ...security });
    const common = {
      connection: native,
      namespace,
      dataConverter,
      shutdownGraceTime: graceSeconds * 1000,
      maxHeartbeatThrottleInterval: HEARTBEAT_EVERY_MS,
    };
    const main = await Worker.create({
      ...common,
      workflowBundle: await workflowBundle(),
      // Its task would only fail again. The next workflow goes on from the journal, or gives up on the run.
      workflowFailureErrorTypes: { "*": ["NondeterminismError", "GraphError"] },
      // That would run workflows in this thread, on which they wait for their reducers.
      debugMode: false,
      ...NO_SANDBOX_TIMEOUT,
      taskQueue,
      activities: workActivities(runs, client, open, heartbeatSeconds * 1000),
      maxConcurrentActivityTaskExecutions: slots,
      // The worker that has the workflow takes one activity itself, which spares a chain of nodes half of its trips.
      maxEagerActivityReservationsPerWorkflowTask: 1,
      // How long a workflow waits for the worker that last had it, which may be dead.
      stickyQueueScheduleToStartTimeout: "2 seconds",
    });
    const activities = storeActivities(runs);
    workers.push(main, await Worker.create({ ...common, taskQueue: storeQueueOf(taskQueue), activities }));
  } catch (error) {
    await tidy();
    throw explain(error, address, settings);
  }

  const stopped = Promise.allSettled(workers.map((worker) => worker.run().finally(shutDown))).then(
    async (ends) => {
      await tidy();
      const failed = ends.find((end) => end.status === "rejected");
      if (failed) throw new GraphError("worker-failed", explain(failed.reason, address, settings).message);
    },
  );
  // Its caller may be looking only at `close`.
  stopped.catch(() => {});
  return {
    address,
    namespace,
    taskQueue,
    stopped,
    close() {
      shutDown();
      return stopped;
    },
  };
}
