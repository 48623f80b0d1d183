import { createRuntime } from "@graph/runtime";
import { coordinate, workshopOf } from "@graph/runtime/driver";
import { onTestFinished } from "vitest";

const sent = (value) => JSON.parse(JSON.stringify(value));

/**
 * A runtime whose executor has two workers in this process. Messages are delayed, `lossRate` of the orders are lost
 * while their work goes on, and after `ordersPerHolder` the run must move. `tally` counts what happened.
 */
export function farRuntime(options, draw, { lossRate = 0, ordersPerHolder = Infinity }, tally) {
  const workshops = [0, 1].map(() => workshopOf(createRuntime(options)));
  onTestFinished(() => Promise.all(workshops.map((each) => each.close())));
  const any = () => draw.pick(workshops);
  async function later(work = () => {}) {
    for (let turns = 1 + draw.below(3); turns > 0; turns--) await new Promise(setImmediate);
    return work();
  }

  function venueOf(run, held) {
    let tickets = 0;
    const line = {
      holder: String(tally.holders++),
      ask: (questions) => later(() => held.coordinator.hear(sent(questions))).then(sent),
      isDecided: (ticket, slot) => later(() => held.coordinator.isDecided(ticket, slot)),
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
      store: (batches) => later(() => any().storeBatches(run, sent(batches))),
      inbox: (after) => later(() => options.store.inbox(run.id, after)),
      nextTicket: () => ++tickets,
      pressure: () => (tickets < ordersPerHolder ? "none" : "high"),
      dispatch(order) {
        tally.orders++;
        const stop = new AbortController();
        const working = later(() => any().work(sent(order), line, stop.signal)).then(sent);
        const isLost = draw() < lossRate && order.ticket % 4 > 0;
        if (isLost) tally.losses++;
        const loss = () => later(later).then(() => ({ kind: "lost", reason: "Dropped by the test." }));
        return { outcome: isLost ? loss() : working, cancel: () => stop.abort() };
      },
    };
  }

  let isHeld = false;
  let held = {};
  let isWoken = false;
  async function hold(run) {
    while (isWoken) {
      isWoken = false;
      const briefing = await any().brief(run, Date.now());
      if (!briefing.run) continue;
      const handover = held.coordinator && sent(held.coordinator.handover);
      held = {};
      held.coordinator = await coordinate(
        sent(briefing),
        await any().pastOf(briefing),
        venueOf(run, held),
        handover,
      );
      if (isWoken) held.coordinator.wake();
      const outcome = await held.coordinator.finished;
      if (outcome === "moved") await later(() => tally.moves++);
      isWoken ||= outcome !== "ended";
    }
    isHeld = false;
  }

  const executor = {
    apiVersion: 1,
    place: () => "test",
    async wake({ id, createdAt }) {
      isWoken = true;
      held.coordinator?.wake();
      if (!isHeld) later(() => hold({ id, createdAt }));
      isHeld = true;
    },
    inspect: async () => undefined,
    close() {},
  };
  return createRuntime({ store: options.store, executor });
}
