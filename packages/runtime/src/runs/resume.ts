import { GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import { holdsMedia, readLimits } from "@graph/spec/plan";
import { takeSlot } from "../budgets/slots.ts";
import { type DefinedGraph, isDefined, UNNAMED } from "../define/defined.ts";
import type { Driver } from "../driver/driver.ts";
import type { RunResumeEvent } from "../events.ts";
import type { Value } from "../extensions/handler.ts";
import type { InboxMessage, Lease, StoredRun } from "../extensions/store.ts";
import { type Graph, isLoaded } from "../load.ts";
import { movedMemory } from "../memory/recall.ts";
import type { Mock } from "../mock/mock.ts";
import { openWaits, type RunResult, resultOf } from "../result.ts";
import { RunStore } from "../stores/run-store.ts";
import { alreadyPosted, areTaken, checkAnswers, checkPatch, runBusy } from "./answers.ts";
import { fileWarning, newScript, newVariables } from "./changes.ts";
import type { Engine } from "./engine.ts";
import { drive, release } from "./holding.ts";
import type { DriveOptions, ResumeOptions } from "./options.ts";
import { checkVariables } from "./preconditions.ts";
import { checkToGoOn, findRun, openRun, type ReplayedRun } from "./reading.ts";
import { resultNow, tryToOpen } from "./results.ts";
import { turnsMissed } from "./turns.ts";

const POLL_MS = 25;
export const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MS));

export async function resumeRun(
  engine: Engine,
  id: string,
  options: ResumeOptions,
): Promise<RunResult<Value, Value>> {
  if (options.graph !== undefined) await useCode(engine, id, options.graph);
  const opened = await tryToOpen(engine, id, options);
  if (GraphError.is(opened)) {
    const { status } = await findRun(engine, id);
    if (status === "ok" || status === "cancelled") return resultNow(engine, id, options);
    throw opened;
  }
  const { run, program } = opened;
  const store = new RunStore(engine, opened.environment);
  const takesMedia =
    openWaits(run, run.status === "failed").some(({ form }) => holdsMedia(form)) ||
    (options.set !== undefined &&
      program.graphs.some(({ plan }) => plan.state.some(({ schema }) => holdsMedia(schema))));
  const { options: taken, chunks: files = [] } = takesMedia
    ? await (await import("../media/for-runs.ts")).takeIntoResume(engine.store, opened, options)
    : { options };
  const answers = checkAnswers(opened, taken, engine.now());
  const format = engine.extensions.formats.get(program.plan.format ?? "");
  const patch = isObject(options.set) && (await format?.patch?.(options.set, program.plan));
  const set = checkPatch(run, patch || taken.set);
  const limits = readLimits(options.limits);
  const given = (set ?? limits) && { ...(set && { set }), ...(limits && { limits }) };
  if (run.status === "ok" || run.status === "cancelled") return resultOf(opened);
  const refusal = engine.modes.refusal(id, opened.journal);
  if (refusal) throw refusal;
  // Before any answer is posted, since the first answer stands.
  await turnsMissed(engine, opened);
  for (const chunks of files) await engine.store.putChunks(id, chunks);
  const releasesPauses =
    options.answers === undefined && options.answer === undefined && run.status === "paused";
  const post = async (): Promise<void> => {
    await postAnswers(store, id, answers);
    for (const wait of releasesPauses ? openWaits(run) : []) {
      if (wait.kind === "pause") await store.post(id, { key: wait.id, at: engine.now() });
    }
  };
  if (opened.stored?.executor !== undefined)
    return (await import("./executor-calls.ts")).resume(engine, opened, { answers, given, post }, options);

  if (answers.length > 0 && !given) {
    if (run.status !== "running") await checkToGoOn(engine, opened);
    // Its holder has its variables. But without them, a credential in an answer would be stored as it is.
    else if (answers.some(({ value = {} }) => Object.keys(value).some((field) => field !== "choice")))
      checkVariables(id, opened.journal, opened.environment);
    return deliver(engine, opened, { answers, post }, options);
  }

  // A patch, limits, and a resume without answers, are for a run that nobody holds.
  const lease = await engine.store.acquire(id);
  if (!lease) throw runBusy(id);
  return withLease(engine, lease, options, async () => {
    const current = await refresh(engine, opened, options);
    if (current.run.status === "ok" || current.run.status === "cancelled") return undefined;
    await checkToGoOn(engine, current);
    await takeSlot(engine, lease, (opened.stored as StoredRun).namespace);
    await post();
    return prepare(engine, current, "resume", given);
  });
}

/** Has a stored run go on with the code that `graph` imports. The run keeps its own plan. */
async function useCode(engine: Engine, id: string, given: Graph | DefinedGraph): Promise<void> {
  const stored = await findRun(engine, id);
  const { graph: name } = stored;
  const graph = isDefined(given) ? await engine.programs.load(given) : given;
  // A definition without a name gets one only when it is loaded from its file.
  if (
    !isLoaded(graph) ||
    (graph.plan.name !== name && !(name === UNNAMED && graph.file && graph.code?.inline))
  )
    throw new GraphError(
      "invalid-call",
      `Run "${id}" is of the graph "${name}". Give that one, defined or compiled, as "graph".`,
    );
  engine.programs.useCode(stored, graph.code, engine.store);
}

async function postAnswers(store: RunStore, id: string, answers: InboxMessage[]): Promise<void> {
  const posted = new Set(answers.length > 1 ? (await store.inbox(id)).map(({ key }) => key) : []);
  const taken = answers.find(({ key }) => posted.has(key));
  if (taken) throw alreadyPosted(taken.key);
  for (const answer of answers) if (!(await store.post(id, answer))) throw alreadyPosted(answer.key);
}

/** Stays until the holder has taken the answers, or becomes the holder: one that is about to pause may miss them. */
async function deliver(
  engine: Engine,
  first: ReplayedRun,
  { answers, post }: { answers: InboxMessage[]; post(): Promise<void> },
  options: DriveOptions,
): Promise<RunResult> {
  const { id } = first.run;
  const { namespace } = first.stored as StoredRun;
  let opened = first;
  const isDelivered = async (): Promise<boolean> => {
    opened = await refresh(engine, opened, options);
    return areTaken(answers, opened);
  };
  for (let isFirst = true; ; isFirst = false) {
    // Before the answers are posted, or a host could take the run from under its caller.
    const lease = await engine.store.acquire(id);
    if (lease) {
      return withLease(engine, lease, options, async () => {
        // Before the post too, so that an answer which is refused can be sent again.
        if (isFirst) {
          await takeSlot(engine, lease, namespace);
          await post();
        }
        if ((await isDelivered()) && opened.run.status !== "running") return undefined;
        await checkToGoOn(engine, opened);
        if (!isFirst) await takeSlot(engine, lease, namespace);
        return prepare(engine, opened, "resume");
      });
    }
    if (isFirst) await post();
    if (await isDelivered()) return resultOf(opened);
    await pause();
  }
}

async function refresh(engine: Engine, opened: ReplayedRun, options: DriveOptions): Promise<ReplayedRun> {
  const { run, journal } = opened;
  return (await engine.store.events(run.id, journal.length, 1)).length === 0
    ? opened
    : openRun(engine, run.id, options);
}

interface Prepared {
  opened: ReplayedRun;
  mock: Mock | undefined;
  begin(driver: Driver): void;
}

/** Drives what `decide` gives. If that is nothing, or it throws, the lease goes back. */
export async function withLease(
  engine: Engine,
  lease: Lease,
  options: DriveOptions,
  decide: () => Promise<Prepared | undefined>,
): Promise<RunResult> {
  let prepared: Prepared | undefined;
  try {
    prepared = await decide();
  } finally {
    if (!prepared) await release(engine, lease);
  }
  if (!prepared) return resultNow(engine, lease.id, options);
  return drive(engine, prepared.opened, lease, options, prepared.begin, prepared.mock);
}

/** Only a `resume`, which somebody asks for, may bring another script. A run that is to `end` needs no more than it has. */
export async function prepare(
  engine: Engine,
  opened: ReplayedRun,
  purpose: "resume" | "take up" | "end",
  given?: Pick<RunResumeEvent, "set" | "limits">,
): Promise<Prepared> {
  const { run, program, journal, environment } = opened;
  const warning = await fileWarning(engine, opened);
  const changes: Omit<RunResumeEvent, "at"> = {
    event: "run_resume",
    ...given,
    ...(purpose === "resume" && newScript(engine, opened)),
    ...(purpose !== "end" && (await turnsMissed(engine, opened))),
    ...(await movedMemory(engine, opened)),
    ...newVariables(opened),
  };
  const inbox = await new RunStore(engine, environment).inbox(run.id);
  if (purpose !== "end") checkVariables(run.id, [], environment);
  const begin = (driver: Driver): void => {
    if (warning) driver.warn("graph-changed", warning);
    driver.resume({ ...changes, event: "run_resume", at: engine.now() }, inbox);
  };
  return { opened, begin, mock: engine.modes.mockFor(program, [...journal, { ...changes, at: 0 }]) };
}
