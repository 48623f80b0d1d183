import { getOwn, isList, isObject, type JsonObject } from "@graph/spec/json";
import type { PromptSettings } from "@graph/spec/plan";
import type { Job } from "../../jobs/job.ts";
import type { Frame } from "../../scheduler/run.ts";
import type { Call, NamedCall } from "../../turns/record.ts";
import { isUnfinished } from "../../turns/unfinished.ts";
import { describeUnlisted, withCalls } from "../../turns/unlisted.ts";
import { placeOf, type Turn } from "../transcript.ts";
import { isQuestion } from "./read.ts";

function isOfThread({ owner, graph }: Frame, field: string): boolean {
  if (!owner) return graph.fields.get(field)?.scope === "thread";
  return owner.node.features.child?.share?.includes(field) === true && isOfThread(owner.frame, field);
}

type Placed = { index: number; entry: JsonObject };

/** By the last entry that was looked at, so that the next turn looks only at what has been added. */
const scanned = new WeakMap<JsonObject, { index: number; found: readonly Placed[] }>();

function unfinishedIn(entries: readonly JsonObject[], length: number): readonly Placed[] {
  const later: Placed[] = [];
  let earlier: readonly Placed[] = [];
  for (let index = length - 1; index >= 0; index--) {
    const entry = entries[index] as JsonObject;
    const known = scanned.get(entry);
    // A turn that is resumed takes the place of what it had left.
    if (known?.index === index && known.found.every((each) => entries[each.index] === each.entry)) {
      earlier = known.found;
      break;
    }
    if (isUnfinished(entry)) later.push({ index, entry });
  }
  const found = later.length > 0 ? [...earlier, ...later.reverse()] : earlier;
  const last = entries[length - 1];
  if (last) scanned.set(last, { index: length - 1, found });
  return found;
}

/** Those that may have taken effect, in turns that did not finish. The user never got an answer that tells of them. */
function unansweredCalls(entries: readonly JsonObject[], length: number): { at: number; call: NamedCall }[] {
  const calls: { at: number; call: NamedCall }[] = [];
  for (const { index, entry } of unfinishedIn(entries, length)) {
    const step = isList(entry.steps) ? entry.steps[0] : undefined;
    if (!isObject(step) || !isList(step.calls)) continue;
    for (const call of step.calls.filter(isObject) as Call[])
      if ((call.outcome ?? "unknown") === "unknown")
        calls.push({ at: placeOf(index), call: { ...call, id: String(calls.length) } });
  }
  return calls;
}

/**
 * For a request that begins at a place, tells of the thread's calls that none of its messages has. That is a whole
 * exchange, since some vendors want the roles to alternate.
 */
export function unlistedTurns(
  { visit }: Job,
  { maxContextTokens }: PromptSettings,
  field: string,
  entries: readonly JsonObject[],
  length: number,
): (from: number) => Turn | undefined {
  const stored = isOfThread(visit.frame, field) ? visit.frame.run.root.state.unlisted : undefined;
  const unanswered = unansweredCalls(entries, length);
  /** By the number of unanswered calls, since a request may be fitted many times. */
  const made = new Map<number, Turn>();
  return (from) => {
    const aged = unanswered.filter(({ at }) => at < from).map(({ call }) => call);
    if (made.has(aged.length)) return made.get(aged.length);
    const unlisted = aged.length > 0 ? withCalls(stored, aged, stored?.before ?? {}) : stored;
    if (!unlisted) return undefined;
    // It never comes between a question and its answer.
    let index = getOwn(unlisted.before, field) ?? 0;
    while (index < entries.length && !isQuestion(entries[index] as JsonObject)) index++;
    const turn: Turn = {
      at: placeOf(index),
      messages: [
        // A character for each token is about a quarter of the context.
        { role: "user", content: describeUnlisted(unlisted, maxContextTokens) },
        { role: "assistant", content: "[Noted.]" },
      ],
    };
    made.set(aged.length, turn);
    return turn;
  };
}
