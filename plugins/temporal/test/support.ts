import { randomUUID } from "node:crypto";
import { startWorker, temporal, type WorkerOptions } from "@graph/plugin-temporal";
import { createRuntime, memoryStore, type RuntimeOptions } from "@graph/runtime";
import { Client, Connection } from "@temporalio/client";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";
import { startTemporal } from "../../../scripts/lib/servers.js";

export const eventually = <T>(check: () => T): Promise<T> =>
  vi.waitFor(check, { timeout: 40_000, interval: 20 });

/** A server for the tests of one file. */
export function useTemporal(options?: Parameters<typeof startTemporal>[0]) {
  const used = {} as { server: Awaited<ReturnType<typeof startTemporal>>; client: Client };
  beforeAll(async () => {
    used.server = await startTemporal(options);
    used.client = new Client({ connection: Connection.lazy({ address: used.server.address }) });
  });
  afterAll(async () => {
    await used.client?.connection.close();
    await used.server?.remove();
  });

  /** Workers in this process, on a task queue of their own, and a caller that has none of their handlers. */
  async function cluster(
    given: RuntimeOptions = {},
    { count = 2, ...more }: WorkerOptions & { count?: number } = {},
  ) {
    const { store = memoryStore(), formats, maxSleepSeconds } = given;
    const place = { address: used.server.address, taskQueue: randomUUID() };
    async function addWorker(own: RuntimeOptions = {}) {
      const worker = await startWorker(createRuntime({ ...given, store, ...own }), {
        ...place,
        graceSeconds: 0,
        ...more,
      });
      onTestFinished(() => worker.close());
      return worker;
    }
    const workers = [];
    while (workers.length < count) workers.push(await addWorker());
    const runtime = createRuntime({ store, formats, maxSleepSeconds, executor: temporal(place) });
    onTestFinished(() => runtime.close());
    const workflowOf = async (id: string) =>
      used.client.workflow.getHandle(`${id}@${(await store.get(id))?.createdAt}`);
    return { runtime, store, place, workers, addWorker, workflowOf };
  }

  /** The histories of a run's workflows, oldest first. */
  async function historiesOf(handle: ReturnType<Client["workflow"]["getHandle"]>) {
    const histories = [await handle.fetchHistory()];
    for (;;) {
      const before =
        histories[0].events?.[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
      if (!before) return histories;
      histories.unshift(await used.client.workflow.getHandle(handle.workflowId, before).fetchHistory());
    }
  }
  return Object.assign(used, { cluster, historiesOf });
}
