import { type Coordinator, coordinate, type Questions, type Verdicts } from "@graph/runtime/driver";
import {
  ApplicationFailure,
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  proxyLocalActivities,
  setHandler,
} from "@temporalio/workflow";
import {
  ASK_UPDATE,
  DECIDED_QUERY,
  type LocalActivities,
  PROTOCOL_VERSION,
  WAKE_SIGNAL,
  type WorkflowInput,
} from "../names.ts";
import { UNTIL_DONE, WorkflowVenue } from "./venue.ts";

const { open } = proxyLocalActivities<LocalActivities>(UNTIL_DONE);

/** Holds one run until it ends. Its state is the run's journal, so a new workflow can always take over. */
export async function graphRun(input: WorkflowInput): Promise<void> {
  if (input.version > PROTOCOL_VERSION)
    throw ApplicationFailure.retryable("A newer version of Graph began this run. Upgrade the workers.");
  const run = { id: input.id, createdAt: input.createdAt };
  // A cancel must let `finally` run and be stored, so it is a message like any other and cancels no scope.
  const scope = new CancellationScope({ cancellable: false });
  const venue = new WorkflowVenue(run, scope);
  let coordinator: Coordinator | undefined;
  let { handover } = input;
  let wakings = 0;
  let cancelling: Promise<void> | undefined;
  const wake = (): void => {
    wakings++;
    coordinator?.wake();
  };

  setHandler(defineSignal(WAKE_SIGNAL), wake);
  setHandler(defineUpdate<Verdicts, [Questions]>(ASK_UPDATE), (questions) => {
    venue.updates++;
    return coordinator?.hear(questions) ?? { verdicts: [], position: 0, unstored: [] };
  });
  setHandler(
    defineQuery<boolean, [number, number]>(DECIDED_QUERY),
    (ticket, slot) => coordinator?.isDecided(ticket, slot) ?? true,
  );
  CancellationScope.current().cancelRequested.catch(() => {
    cancelling = venue.postCancel().then(wake);
  });

  /** Gives whether there is more to do. */
  async function hold(): Promise<boolean> {
    const seen = wakings;
    const opened = await open(run, Date.now());
    if (!("briefing" in opened)) {
      const { hasEnded, wakeAt } = opened;
      if (hasEnded) return wakings > seen;
      const isWoken = (): boolean => wakings > seen;
      await (wakeAt === undefined
        ? condition(isWoken)
        : condition(isWoken, Math.max(wakeAt - Date.now(), 1)));
      return true;
    }
    coordinator = await coordinate(opened.briefing, venue.prepare(opened), venue, handover);
    if (wakings > seen) coordinator.wake();
    const outcome = await coordinator.finished.finally(() => {
      handover = coordinator?.handover;
      coordinator = undefined;
    });
    return outcome !== "ended" || wakings > seen;
  }

  const hasMore = await scope.run(async () => {
    let goesOn = await hold();
    while (goesOn && venue.pressure() === "none") goesOn = await hold();
    await cancelling;
    await condition(allHandlersFinished);
    return goesOn;
  });
  if (hasMore) await continueAsNew<typeof graphRun>({ ...input, handover });
}
