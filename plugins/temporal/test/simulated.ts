import { createRuntime } from "@graph/runtime";
import { onTestFinished } from "vitest";
import { Runs } from "../src/worker/runs.ts";
import { workerApiOf } from "../src/worker/worker-api.ts";
import { Coordinator } from "../src/workflow/coordinator.ts";

const sent = (value) => JSON.parse(JSON.stringify(value));

/**
 * A runtime whose executor has the plugin's coordinator and two of its workers, in this process and without Temporal.
 * Messages are delayed, `lossRate` of the activities are lost while their work goes on, and after
 * `activitiesPerWorkflow` the workflow must continue as new. `tally` counts what happened.
 */
export function simulatedRuntime(options, draw, { lossRate = 0, activitiesPerWorkflow = Infinity }, tally) {
  const starting = Promise.all([0, 1].map(async () => new Runs(workerApiOf(createRuntime(options).engine))));
  let workers: Runs[];
  onTestFinished(async () => void (await Promise.all((await starting).map((each) => each.close()))));
  const any = () => draw.pick(workers);
  async function later(work = () => {}) {
    for (let turns = 1 + draw.below(3); turns > 0; turns--) await new Promise(setImmediate);
    return work();
  }

  function contextOf(run, current) {
    let tickets = 0;
    const workflow = {
      runId: String(tally.workflows++),
      ask: (requests) => later(() => current.coordinator.handle(sent(requests))).then(sent),
      isDecided: (ticket, slot) => later(() => current.coordinator.isDecided(ticket, slot)),
    };
    return {
      clock: {
        now: Date.now,
        at(due, ring) {
          const timer = setTimeout(ring, due - Date.now() + 1);
          return () => clearTimeout(timer);
        },
      },
      afterTurn: (callback) => void setImmediate(callback),
      store: (batches) => later(() => any().store(run, sent(batches))),
      inbox: (after) => later(() => options.store.inbox(run.id, after)),
      nextTicket: () => ++tickets,
      continueAsNew: () => (tickets < activitiesPerWorkflow ? "no" : "drain"),
      startWork(input) {
        tally.activities++;
        const stop = new AbortController();
        const working = later(() => any().work(sent(input), workflow, stop.signal)).then(sent);
        const isLost = lossRate === 1 || (draw() < lossRate && input.ticket % 4 > 0);
        if (isLost) tally.losses++;
        const loss = () => later(later).then(() => ({ kind: "lost", reason: "Dropped by the test." }));
        return { result: isLost ? loss() : working, cancel: () => stop.abort() };
      },
    };
  }

  let isRunning = false;
  let current = {};
  let isWoken = false;
  async function drive(run) {
    while (isWoken) {
      isWoken = false;
      const due = await any().api.due(run, Date.now());
      if (!due.run) continue;
      const handover = current.coordinator && sent(current.coordinator.handover);
      const data = await (await any().access(run.id)).data(due);
      current = {};
      current.coordinator = await Coordinator.start(sent(due), data, contextOf(run, current), handover);
      if (isWoken) current.coordinator.wake();
      const status = await current.coordinator.finished();
      if (status === "running") await later(() => tally.continued++);
      isWoken ||= status !== "ended";
    }
    isRunning = false;
  }

  const executor = {
    apiVersion: 1,
    async place() {
      workers = await starting;
      return "test";
    },
    async wake({ id, createdAt }) {
      isWoken = true;
      current.coordinator?.wake();
      if (!isRunning) later(() => drive({ id, createdAt }));
      isRunning = true;
    },
    inspect: async () => undefined,
    close() {},
  };
  return createRuntime({ store: options.store, executor });
}
