import { GraphError, isObject, type JsonObject } from "@graph/spec/plan";
import { cancelKeyOf, type Driver } from "../driver/driver.ts";
import type { Value } from "../extensions/handler.ts";
import type { InboxMessage, Lease } from "../extensions/store.ts";
import { openWaits, type RunResult, resultOf } from "../result.ts";
import { alreadyPosted, areTaken, checkAnswers, checkPatch, runBusy } from "./answers.ts";
import { changesOnResume } from "./changes.ts";
import type { Engine, Opened } from "./engine.ts";
import { executorFor, far } from "./executor.ts";
import type { DriveOptions, ResumeOptions } from "./options.ts";

const POLL_MS = 25;
const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, POLL_MS));

export async function resumeRun(
  engine: Engine,
  id: string,
  options: ResumeOptions,
): Promise<RunResult<Value, Value>> {
  const { store } = engine;
  if (options.graph !== undefined) await engine.useCode(id, options.graph);
  const opened = await engine.open(id);
  const { run, program } = opened;
  const kept = <T>(given: T): T => engine.withoutCredentials(given, program, options.env);
  const answers = checkAnswers(opened, options, engine.now()).map((answer) => ({
    ...answer,
    value: kept(answer.value),
  }));
  const format = engine.extensions.formats.get(program.plan.format ?? "");
  const patch = isObject(options.set) && (await format?.patch?.(options.set, program.plan));
  const set = kept(checkPatch(run, patch || options.set));
  if (run.status === "ok" || run.status === "cancelled") return resultOf(run);
  if (engine.options.dryRun && !run.start.dryRun) {
    throw new GraphError("invalid-call", `Run "${id}" is a real run, so it cannot go on as a dry run.`);
  }
  const releasesPauses =
    options.answers === undefined && options.answer === undefined && run.status === "paused";
  const post = async (): Promise<void> => {
    await postAnswers(engine, id, answers);
    for (const wait of releasesPauses ? openWaits(run) : []) {
      if (wait.kind === "pause") await store.post(id, { key: wait.id, at: engine.now() });
    }
  };
  if (opened.far) return (await far()).resume(engine, opened, { answers, set, post }, options);

  if (answers.length > 0 && !set) {
    if (run.status !== "running") await engine.check(program, opened.journal);
    await post();
    return deliver(engine, opened, answers, options);
  }

  // A patch, and a resume without answers, are for a run that nobody holds.
  const lease = await store.acquire(id);
  if (!lease) throw runBusy(id);
  return withLease(engine, lease, async () => {
    const current = await refresh(engine, opened);
    if (current.run.status === "ok" || current.run.status === "cancelled") return undefined;
    await engine.check(program, current.journal);
    await post();
    return prepare(engine, current, options, set);
  });
}

export async function takeUpRun(
  engine: Engine,
  id: string,
  options: DriveOptions,
): Promise<RunResult | undefined> {
  const isDue = async (): Promise<boolean> => {
    const { status, wakeAt = Infinity, executor } = await engine.find(id);
    if (executor !== undefined) return false;
    return status === "running" || (status === "paused" && wakeAt <= engine.now());
  };
  const lease = (await isDue()) ? await engine.store.acquire(id) : undefined;
  if (!lease) return undefined;
  let isTaken = false;
  const result = await withLease(engine, lease, async () => {
    // Its holder may have finished just before the lease was ours.
    isTaken = await isDue();
    if (!isTaken) return undefined;
    const opened = await engine.open(id);
    await engine.check(opened.program, opened.journal);
    return prepare(engine, opened, options);
  });
  return isTaken ? result : undefined;
}

export async function cancelRun(engine: Engine, id: string, options: DriveOptions): Promise<RunResult> {
  const { store } = engine;
  const stored = await engine.find(id);
  const isFar = stored.executor !== undefined && Boolean(executorFor(engine, stored));
  let postedSince: number | undefined;
  /** False if the run has ended. Between two looks it may have failed and been resumed, and then needs another. */
  const hasCancel = async (): Promise<boolean> => {
    const { status, updatedAt } = await engine.find(id);
    if (status !== "running" && status !== "paused") return false;
    if (updatedAt === postedSince) return true;
    const journal = await store.events(id);
    if (journal.at(-1)?.event === "run_end") return false;
    await store.post(id, { key: cancelKeyOf(journal), at: engine.now() });
    postedSince = updatedAt;
    return true;
  };
  while (await hasCancel()) {
    if (isFar && (await (await far()).awaitEnd(engine, await engine.open(id), options))) continue;
    const lease = await store.acquire(id);
    if (!lease) await pause();
    // Nobody holds it, so its `finally` is ours to run.
    else
      return withLease(engine, lease, async () =>
        (await hasCancel()) ? prepare(engine, await engine.open(id), options) : undefined,
      );
  }
  return resultOf((await engine.open(id)).run);
}

async function postAnswers({ store }: Engine, id: string, answers: InboxMessage[]): Promise<void> {
  const posted = new Set(answers.length > 1 ? (await store.inbox(id)).map(({ key }) => key) : []);
  const taken = answers.find(({ key }) => posted.has(key));
  if (taken) throw alreadyPosted(taken.key);
  for (const answer of answers) if (!(await store.post(id, answer))) throw alreadyPosted(answer.key);
}

/** Stays until the holder has taken the answers, or becomes the holder: one that is about to pause may miss them. */
async function deliver(
  engine: Engine,
  first: Opened,
  answers: InboxMessage[],
  options: DriveOptions,
): Promise<RunResult> {
  const { id } = first.run;
  let opened = first;
  const isDelivered = async (): Promise<boolean> => {
    opened = await refresh(engine, opened);
    return areTaken(answers, opened);
  };
  for (;;) {
    const lease = await engine.store.acquire(id);
    if (lease) {
      return withLease(engine, lease, async () => {
        if ((await isDelivered()) && opened.run.status !== "running") return undefined;
        await engine.check(opened.program, opened.journal);
        return prepare(engine, opened, options);
      });
    }
    if (await isDelivered()) return resultOf(opened.run);
    await pause();
  }
}

async function refresh(engine: Engine, opened: Opened): Promise<Opened> {
  const { run, journal } = opened;
  return (await engine.store.events(run.id, journal.length)).length === 0 ? opened : engine.open(run.id);
}

interface Prepared {
  opened: Opened;
  options: DriveOptions;
  begin(driver: Driver): void;
}

/** Drives what `decide` gives. If that is nothing, or it throws, the lease goes back. */
export async function withLease(
  engine: Engine,
  lease: Lease,
  decide: () => Promise<Prepared | undefined>,
): Promise<RunResult> {
  let prepared: Prepared | undefined;
  try {
    prepared = await decide();
  } finally {
    if (!prepared) await engine.release(lease);
  }
  if (!prepared) return resultOf((await engine.open(lease.id)).run);
  return engine.drive(prepared.opened, lease, prepared.options, prepared.begin);
}

export async function prepare(
  engine: Engine,
  opened: Opened,
  options: DriveOptions,
  set?: JsonObject,
): Promise<Prepared> {
  const { changes, warning } = await changesOnResume(engine, opened, options, set);
  const inbox = await engine.store.inbox(opened.run.id);
  const begin = (driver: Driver): void => {
    if (warning) driver.warn("graph-changed", warning);
    driver.resume({ event: "run_resume", at: engine.now(), ...changes }, inbox);
  };
  return { opened, options, begin };
}
