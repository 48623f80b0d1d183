import { GraphError } from "@graph/spec/errors";
import type { ModelCallEvent } from "../events.ts";
import type { Store } from "../extensions/store.ts";
import type { Job } from "../jobs/job.ts";
import type { Prepared } from "../models/reservation.ts";
import { type Target, unpricedModel } from "../models/target.ts";
import { Budget, type Need } from "../scheduler/budget.ts";
import { Line, type Standing } from "./line.ts";

/** One request's part of its namespace's budget. */
export interface Share {
  /** What it changes in the request's opening. */
  opening: Partial<Need> & Pick<ModelCallEvent, "share" | "shrunk">;
  /** The budget, as a message names it. Absent if it has no cap on cost. */
  name?: string;
  /** How the budget stood, and what to do when it is spent. */
  advice: string;
  /** Call it however the request ends. If its outcome `isRecorded`, that step settles the reservation. */
  end(isRecorded: boolean): void;
}

const dollars = (amount: number): string => `$${Number(amount.toPrecision(6))}`;

function adviceOn(namespace: string, { maxCost, per, spent, renewsAt }: Standing): string {
  const renewal = new Date(renewsAt).toISOString().slice(0, 10);
  return `The budget of the namespace "${namespace}" is $${maxCost} a ${per}, and ${dollars(spent)} is spent. It renews on ${renewal} at 00:00 UTC. Resume the run then, or once the budget is raised.`;
}

/** The need with its limit on output lowered to fit, if it has to be and can be. */
export function within(need: Need, room: number, namespace: string): Need & Pick<ModelCallEvent, "shrunk"> {
  const grant = new Budget({ maxCost: room }).grant(need);
  if (typeof grant === "string" || !grant.shrunk || !need.shrinks) return need;
  const shrinks = { ...need.shrinks, from: grant.shrunk.maxTokens };
  return { ...need, reserved: grant.reserved, shrinks, shrunk: { ...grant.shrunk, namespace } };
}

/**
 * Reserves the worst case of a request, once there is room. Undefined if it needs no reservation.
 * `onWait` is called if it has to wait for other calls.
 */
export async function takeShare(
  job: Job,
  call: string,
  target: Target,
  { need, unbounded }: Prepared,
  onWait: () => void,
): Promise<Share | undefined> {
  const { run, clock } = job.services;
  const store = job.services.store as Store;
  const { id, namespace } = run.setting;
  const name = `The budget of the namespace "${namespace}"`;
  if (!target.terms.tariff) throw job.overspent(unpricedModel(name, target.name, target.media?.priceAdvice));
  if (need.reserved.cost === 0) return undefined;
  if (unbounded) throw job.overspent(new GraphError("budget-exceeded", `${name} ${unbounded}`));

  const release = async (key: string): Promise<void> => {
    try {
      await store.endReservations(namespace, [{ run: id, key }]);
    } catch {
      // It ends at the latest when its run pauses, ends or is taken over.
    }
    Line.wake(store, namespace);
  };
  // An executor's worker may be lost while the run goes on, and this call must not wait for that attempt.
  const earlier = job.visit.records.get("model_call", call)?.share;
  if (earlier) await release(earlier.key);

  const key = crypto.randomUUID();
  // The run's own limits would let it reserve no more.
  const most = Math.min(...[run, ...job.visit.frame.budgets].map(({ limits }) => limits.maxCost ?? Infinity));
  const least = Math.min((need.shrinks ?? need).reserved.cost, most);
  let wished: ReturnType<typeof within> = need;
  let isWaiting = false;
  const taking = new Promise<Share | undefined>((resolve, reject) => {
    Line.join(store, clock, namespace, {
      get isWanted() {
        return job.isLive;
      },
      least,
      wish(room) {
        wished = room < most ? within(need, room, namespace) : need;
        const cost = Math.min(wished.reserved.cost, most);
        return { run: id, key, graph: run.start.graph, model: target.sentTo ?? target.name, cost };
      },
      waits() {
        if (isWaiting || !job.isLive) return;
        isWaiting = true;
        // As with a slot, the wait is no part of a timeout.
        job.countSlots(1, 0);
        onWait();
      },
      granted(standing) {
        resolve({
          opening: { ...wished, share: { key, day: standing.day } },
          name,
          advice: adviceOn(namespace, standing),
          end: (isRecorded) => (isRecorded ? Line.wake(store, namespace) : release(key)),
        });
      },
      refused(standing, isStuck) {
        const cause = isStuck
          ? `Calls that have not ended in 15 minutes hold ${dollars(standing.reserved)}.`
          : need.cause;
        const message = [`The next call could cost ${dollars(least)}.`, cause, adviceOn(namespace, standing)];
        reject(job.overspent(new GraphError("budget-exceeded", message.filter(Boolean).join(" "))));
      },
      freed: () => resolve(undefined),
      failed: (error) => reject(job.abandon(error)),
    });
  });
  try {
    return await job.unlessAborted(taking);
  } catch (error) {
    // The work may have been stopped while the store was asked.
    taking.then(
      (share) => share?.end(false),
      () => {},
    );
    if (!job.isLive) Line.wake(store, namespace);
    throw error;
  } finally {
    if (isWaiting) job.countSlots(-1, 0);
  }
}
