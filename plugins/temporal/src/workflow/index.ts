import "./globals.ts";
import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  proxyLocalActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import {
  ASK_UPDATE,
  DECIDED_QUERY,
  type LocalActivities,
  PROTOCOL_VERSION,
  type Replies,
  type Requests,
  WAKE_SIGNAL,
  type WorkflowInput,
} from "../protocol.ts";
import { Coordinator } from "./coordinator.ts";
import { TemporalContext, UNTIL_DONE } from "./temporal-context.ts";

/**
 * Temporal's limit. Its default of 10 s finds a dead worker sooner, but custom reducers can take longer than that over
 * the writes of one large map, and a task that times out is tried again without end.
 */
const LONGEST_TASK_MS = 120_000;

const { open } = proxyLocalActivities<LocalActivities>(UNTIL_DONE);

/** Drives one run until it ends. Its state is the run's journal, so a new workflow can always take over. */
export async function graphRun(input: WorkflowInput): Promise<void> {
  if (input.version > PROTOCOL_VERSION)
    throw ApplicationFailure.retryable("A newer version of Graph began this run. Upgrade the workers.");
  const run = { id: input.id, createdAt: input.createdAt };
  // A cancel must let `finally` run and be stored, so it is a message like any other and cancels no scope.
  const scope = new CancellationScope({ cancellable: false });
  const context = new TemporalContext(run, scope);
  let coordinator: Coordinator | undefined;
  let { handover } = input;
  // Temporal would retry a failing workflow without end, so `open` is told the count, and gives up on the run.
  const takeovers = workflowInfo().attempt - 1;
  let wakeCount = 0;
  let needsTime = false;
  let cancelling: Promise<void> | undefined;
  const wake = (): void => {
    wakeCount++;
    coordinator?.wake();
  };

  setHandler(defineSignal(WAKE_SIGNAL), wake);
  setHandler(defineUpdate<Replies, [Requests]>(ASK_UPDATE), (requests) => {
    context.updates++;
    return coordinator?.handle(requests) ?? { verdicts: [], position: 0, unstored: [] };
  });
  setHandler(
    defineQuery<boolean, [number, number]>(DECIDED_QUERY),
    (ticket, slot) => coordinator?.isDecided(ticket, slot) ?? true,
  );
  CancellationScope.current().cancelRequested.catch(() => {
    cancelling = context.postCancel().then(wake);
  });

  /** Drives the run if it is due, or else waits until it may be. Resolves to whether there is more to do. */
  async function driveOrWait(): Promise<boolean> {
    const seen = wakeCount;
    const opened = await open(run, Date.now(), takeovers);
    if (!("briefing" in opened)) {
      const { hasEnded, wakeAt } = opened;
      if (hasEnded) return wakeCount > seen;
      const isWoken = (): boolean => wakeCount > seen;
      await (wakeAt === undefined
        ? condition(isWoken)
        : condition(isWoken, Math.max(wakeAt - Date.now(), 1)));
      return true;
    }
    // Histories of 0.1.0, which have no `graceMs`, went on with the time that they had.
    needsTime =
      Boolean((opened.data?.reducers.length || opened.data?.checks?.length) && opened.graceMs) &&
      workflowInfo().taskTimeoutMs < LONGEST_TASK_MS;
    if (needsTime) return true;
    coordinator = await Coordinator.start(opened.briefing, context.prepare(opened), context, handover);
    if (wakeCount > seen) coordinator.wake();
    const outcome = await coordinator.finished().finally(() => {
      handover = coordinator?.handover;
      coordinator = undefined;
    });
    return outcome !== "ended" || wakeCount > seen;
  }

  const hasMore = await scope.run(async () => {
    let goesOn = await driveOrWait();
    // A retry that has got this far continues as new, which clears its count of attempts.
    while (goesOn && !needsTime && takeovers === 0 && context.continueAsNew() === "no")
      goesOn = await driveOrWait();
    await cancelling;
    await condition(allHandlersFinished);
    return goesOn;
  });
  const workflowTaskTimeout = needsTime ? LONGEST_TASK_MS : workflowInfo().taskTimeoutMs;
  if (hasMore) await makeContinueAsNewFunc<typeof graphRun>({ workflowTaskTimeout })({ ...input, handover });
}
