import { GraphError } from "@graph/spec/errors";
import { isObject, type JsonObject, toJson } from "@graph/spec/json";
import { ownCheckOf, withOwnCheckOf } from "@graph/spec/plan";
import type { Wait } from "../events.ts";
import type { InboxMessage } from "../extensions/store.ts";
import { checkAnswer } from "../nodes/human.ts";
import { openWaits } from "../result.ts";
import { stateWith } from "../scheduler/apply.ts";
import type { Run } from "../scheduler/run.ts";
import type { ResumeOptions } from "./options.ts";
import type { ReplayedRun } from "./reading.ts";

function alreadyAnswered(id: string, advice = ""): GraphError {
  return new GraphError(
    "already-answered",
    `The wait "${id}" has been answered already. The first answer stands.${advice}`,
  );
}

/** Whoever gave the first answer may have died before the run could take it. */
export function alreadyPosted(id: string): GraphError {
  return alreadyAnswered(id, " If the run has not gone on, resume it without an answer.");
}

export function runBusy(id: string): GraphError {
  return new GraphError(
    "run-busy",
    `Run "${id}" is running in another process or call. Wait for it, or cancel it.`,
  );
}

function waitClosed(id: string): GraphError {
  return new GraphError("wait-closed", `The wait "${id}" is over: it timed out, or its work was stopped.`);
}

function answeredIn({ journal }: ReplayedRun): Set<string> {
  return new Set(
    journal.flatMap((event) => (event.event === "answer" && !event.isInterrupt ? event.id : [])),
  );
}

/** Whether the holder has taken them all. Throws if it never can. */
export function areTaken(answers: readonly InboxMessage[], opened: ReplayedRun): boolean {
  const answered = answeredIn(opened);
  const missed = answers.filter(({ key }) => !answered.has(key));
  const closed = missed.find(({ key }) => !opened.run.waits.has(key) || opened.run.status === "cancelled");
  if (closed) throw waitClosed(closed.key);
  return missed.length === 0;
}

/** No process has had the run since, so the timeout has yet to take effect. */
function timedOut(id: string): GraphError {
  return new GraphError(
    "wait-closed",
    `The wait "${id}" has timed out, so the answer was not used. To go on, resume the run without it.`,
  );
}

function notOpen(opened: ReplayedRun, id: string): GraphError {
  return answeredIn(opened).has(id) ? alreadyAnswered(id) : waitClosed(id);
}

/** The form in a wait is from the journal, which holds no code. */
function withOwnCheck(wait: Wait, { run, program }: ReplayedRun): Wait {
  const declared = run.waits.get(wait.id)?.visit.node.features.question?.form;
  if (!wait.form || !ownCheckOf(declared)) return wait;
  program.imported.requireChecks();
  return { ...wait, form: withOwnCheckOf(declared, wait.form) };
}

function nothingAsked({ id, receivers }: ReplayedRun["run"]): string {
  const [signal] = receivers.keys();
  if (signal === undefined) return `Nothing waits in run "${id}".`;
  return `Run "${id}" waits for the signal "${signal}", and not for an answer. Send the signal.`;
}

/** Checks every answer before any is posted, so that a wrong one changes nothing. */
export function checkAnswers(
  opened: ReplayedRun,
  { answer, answers }: ResumeOptions,
  at: number,
): InboxMessage[] {
  const { run, journal } = opened;
  const waits = new Map(openWaits(run, run.status === "failed").map((wait) => [wait.id, wait]));
  const open = [...waits.keys()];
  const listed = open.length === 0 ? nothingAsked(run) : `Waiting: ${open.slice(0, 20).join(", ")}.`;
  if (answers !== undefined && !isObject(answers))
    throw new GraphError("invalid-call", '"answers" must map the ids of waits to answers.');

  const given: [string, unknown][] = Object.entries(answers ?? {});
  if (answer !== undefined) {
    if (open.length === 0) {
      const last = journal.findLast((event) => event.event === "wait");
      throw last ? notOpen(opened, last.id) : new GraphError("unknown-wait", listed);
    }
    if (open.length > 1 || given.length > 0) {
      throw new GraphError("ambiguous-answer", `The answer does not say which wait it is for. ${listed}`);
    }
    given.push([open[0] as string, answer]);
  }

  return given.map(([key, value]) => {
    const wait = waits.get(key);
    const timer = run.waits.get(key)?.visit.timer;
    if (timer?.kind === "answer" && at > timer.due) throw timedOut(key);
    if (wait)
      return { key, at, value: checkAnswer(withOwnCheck(wait, opened), value, `The answer to "${key}"`) };
    if (journal.some((event) => event.event === "wait" && event.id === key)) throw notOpen(opened, key);
    throw new GraphError("unknown-wait", `There is no wait "${key}". ${listed}`);
  });
}

export function checkPatch(run: Run, set: ResumeOptions["set"]): JsonObject | undefined {
  const patch = toJson(set ?? {}, "set");
  if (!isObject(patch)) throw new GraphError("invalid-call", '"set" must map state fields to values.');
  const changes = Object.entries(patch);
  if (changes.length === 0) return undefined;
  if (run.status === "ok" || run.status === "cancelled") {
    throw new GraphError(
      "invalid-call",
      `Run "${run.id}" has ended, so its state cannot be set. Fork it instead.`,
    );
  }
  for (const change of changes) stateWith(run, change[0]).preview([change]);
  return patch;
}
