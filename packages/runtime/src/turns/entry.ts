import type { ErrorInfo } from "@graph/spec/errors";
import {
  canonicalJson,
  freezeJson,
  getOwn,
  isList,
  type Json,
  type JsonObject,
  setOwn,
} from "@graph/spec/json";
import type { Plan, PlanNode } from "@graph/spec/plan";
import type { EndStatus, RunStartEvent } from "../events.ts";
import type { FieldChange, ThreadEntry } from "../extensions/writes.ts";
import type { Run } from "../scheduler/run.ts";
import { blockedAnswers, privateAnswers, withoutBlocked } from "./blocked.ts";
import { isWithheld, unseenInput } from "./guards.ts";
import type { TurnLog } from "./log.ts";
import { questionOf, withoutRefusedFiles } from "./question.ts";
import { callsWithoutQuotes } from "./quotes.ts";
import { abridgedCall, type Call, type NamedCall, TURN, type TurnRecord, UNLISTED } from "./record.ts";
import { saidOf } from "./said.ts";
import { historiesOf, nodeAt } from "./talkers.ts";
import { withCalls } from "./unlisted.ts";

/** In characters, shared by the calls of one turn. */
const ROOM = { inHistory: 200_000, inRecord: 2000, least: 300 };
const WITHHELD =
  "[This message is withheld: the checks on input refused it, or had not finished. If you need it, ask the user to say it again.]";

export interface EndedTurn {
  id: string;
  plan: Plan;
  start: RunStartEvent;
  log: TurnLog;
  status: EndStatus;
  error: ErrorInfo | undefined;
  /** It has ended before, and what that left gives way. */
  isRepeat: boolean;
  /** What it did to the thread's fields, where that is known. */
  changes?: ThreadEntry;
}

function addedBy(change: FieldChange | undefined): readonly Json[] {
  if (!change || "value" in change) return [];
  return "append" in change ? change.append : Object.values(change.patch);
}

function withRecord(
  entry: ThreadEntry,
  { plan, start, status, output }: Pick<EndedTurn, "plan" | "start" | "status"> & { output?: Json },
  calls: NamedCall[],
  withheld?: Json,
): ThreadEntry {
  const { messageId } = start;
  const record: TurnRecord = {
    ...(messageId !== undefined && { messageId, said: saidOf(plan.name, start, status, output) }),
    ...(withheld !== undefined && { withheld }),
    ...(calls.length > 0 && { calls: calls.map((call) => abridgedCall(call, ROOM.inRecord)) }),
  };
  if (Object.keys(record).length > 0) entry[TURN] = { value: record };
  return freezeJson(entry, "The turn") as ThreadEntry;
}

/**
 * What a run that failed or was cancelled leaves: the user's message, and an answer that has only its tool calls. It keeps
 * no text of a model's, since a guard may have blocked that or never seen it.
 */
export function unfinishedEntry(turn: EndedTurn): ThreadEntry | undefined {
  const { id, plan, start, log, status, error, changes = {} } = turn;
  // An imported format's threads hold what its own tools would keep.
  const histories = plan.format === undefined ? historiesOf(plan) : new Map<string, PlanNode[]>();
  if (histories.size === 0) return undefined;
  const everyTalker = new Set<PlanNode | undefined>([...histories.values()].flat());
  const entry: ThreadEntry = {};
  const hidden = [...privateAnswers(plan, log), ...unseenInput(plan, log, start.input)];
  let withheld: Json | undefined;
  for (const [field, talkers] of histories) {
    const isOwn = (path: string): boolean => talkers.includes(nodeAt(plan, path) as PlanNode);
    const prompt = [...log.prompts.values()].find(({ node }) => isOwn(node));
    const written = addedBy(getOwn(changes, field));
    let question = withoutRefusedFiles(
      questionOf(plan, talkers, { input: start.input, prompt, written }),
      error,
    );
    if (isWithheld(plan, field, log, { input: start.input, question, error })) {
      withheld ??= question.content;
      hidden.push(question.content ?? null);
      question = { role: "user", content: WITHHELD, isWithheld: true };
    }
    const own = log.calls((path) => isOwn(path) || !everyTalker.has(nodeAt(plan, path)));
    const made = callsWithoutQuotes(own, hidden);
    const room = Math.max(ROOM.inHistory / made.length, ROOM.least);
    const calls = made.map(({ id: _, ...call }): Call => abridgedCall(call, room));
    const answer = {
      role: "assistant",
      content: "",
      status,
      run: id,
      ...(calls.length > 0 && { steps: [{ calls }] }),
    };
    setOwn<FieldChange>(entry, field, {
      append: [question, answer],
      ...(turn.isRepeat && { replaces: [id] }),
    });
  }
  return withRecord(entry, turn, callsWithoutQuotes(log.calls(), hidden), withheld);
}

/** Those of agents that failed where the run went on, and so added nothing to their history. */
function callsLost(plan: Plan, log: TurnLog, entry: ThreadEntry): NamedCall[] {
  const keyOf = ({ tool, args }: Call): string => canonicalJson([tool, args]);
  return [...historiesOf(plan)].flatMap(([field, talkers]) => {
    const steps = (addedBy(getOwn(entry, field)) as JsonObject[]).flatMap(({ steps }) =>
      isList(steps) ? steps : [],
    );
    const listed = new Set(
      steps.flatMap((step) => (step as { calls?: Call[] } | null)?.calls ?? []).map(keyOf),
    );
    return log
      .calls((path) => talkers.includes(nodeAt(plan, path) as PlanNode))
      .filter((call) => !listed.has(keyOf(call)));
  });
}

/** What a run that has ended adds to its thread. */
export function entryOf(run: Run, log: TurnLog): ThreadEntry | undefined {
  const { id, start, root, outcome } = run;
  const { state } = root;
  const plan = root.graph.plan as Plan;
  const changes = state.threadEntry();
  const { status, error, output = null } = outcome as NonNullable<Run["outcome"]>;
  if (status !== "ok")
    return unfinishedEntry({ id, plan, start, log, status, error, changes, isRepeat: state.hasCaughtUp });
  const lost = log.hasFailures && plan.format === undefined ? callsLost(plan, log, changes) : [];
  if (lost.length > 0) {
    const lengths = [...historiesOf(plan).keys()].map((name) => [name, (state.read(name) as Json[]).length]);
    changes[UNLISTED] = { value: withCalls(state.unlisted, lost, Object.fromEntries(lengths)) };
  }
  const blocked = plan.format === undefined ? blockedAnswers(plan, log, output) : new Set<Json>();
  const kept = blocked.size > 0 ? withoutBlocked(plan, log, blocked, changes, output) : changes;
  const calls = log.calls();
  const hidden = calls.length > 0 ? [...blocked, ...unseenInput(plan, log, start.input)] : [];
  return withRecord(kept, { plan, start, status, output }, callsWithoutQuotes(calls, hidden));
}
