import { type JsonObject, MAX_SIZE, toText, weightOf } from "@graph/spec/json";
import type { ModelReplyEvent } from "../../events.ts";
import type { AssistantMessage, ToolMessage } from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import type { Concluded } from "../conversation.ts";
import { type Fit, Shortener } from "../fitting/fit.ts";
import { callsToMake, placeOf, type Turn, textOf, toolCallsOf } from "../transcript.ts";
import type { ReplyNote } from "./notes.ts";

/** A message's steps may take a share of what is left of this, so they never bring a field to its limit. */
const ROOM_FOR_STEPS = MAX_SIZE * 0.75;
const SHARE = 1 / 16;

interface Made {
  turn: Turn;
  reply: ModelReplyEvent;
}

function stepOf({ visit }: Job, { turn: { messages }, reply }: Made): JsonObject {
  const calls = callsToMake(reply, visit.records).map(({ name, args, key }, position) => {
    const { content, isError } = messages[position + 1] as ToolMessage;
    const { tool = name, value = null } = visit.records.get("tool_result", key) ?? {};
    const outcome: JsonObject = isError
      ? { error: content }
      : { result: toText(value) === content ? value : content };
    return { tool, args, ...outcome };
  });
  const text = textOf(reply.parts);
  return { ...(text !== "" && { text }), calls };
}

/** The steps that fit in `room`. The oldest lose their long results first, and then their place. */
function stepsWithin(job: Job, made: readonly Made[], room: number): JsonObject[] {
  const shortener = new Shortener((value) => job.services.environment.hide(value));
  const steps = made.map((each) => stepOf(job, each));
  let excess = weightOf(steps) - room;
  for (const [at, { turn, reply }] of made.entries()) {
    if (excess <= 0) break;
    const short = stepOf(job, { turn: shortener.clear(turn), reply });
    excess -= weightOf(steps[at]) - weightOf(short);
    steps[at] = short;
  }
  let from = 0;
  while (excess > 0 && from < steps.length) excess -= weightOf([steps[from++]]);
  return steps.slice(from);
}

function noteOf({ turn: { messages, attached } }: Made): ReplyNote {
  const [said] = messages as AssistantMessage[];
  const media = (messages.slice(1) as ToolMessage[]).map(({ attachments = [] }) => attachments);
  return {
    ids: (said?.toolCalls ?? []).map(({ id }) => id),
    ...(attached && { attached }),
    ...(media.some(({ length }) => length > 0) && { media }),
  };
}

interface Answer {
  message: JsonObject;
  replies: ReplyNote[];
  /** Gives a fit of the conversation as one of the history that has this message. */
  translate(fit: Fit): Fit;
}

/** An agent's turns as the one message at `index` of a history of `size`. Its bad answers and their repairs are left out. */
export function answerMessage(
  job: Job,
  { dialogue, reply: last, text }: Concluded,
  index: number,
  size: number,
): Answer {
  const all = dialogue.own.flatMap(({ turn, reply }) =>
    reply && turn.messages.length > 1 ? { turn, reply } : [],
  );
  const steps = stepsWithin(job, all, (ROOM_FOR_STEPS - size) * SHARE);
  const made = all.slice(all.length - steps.length);
  const isWhole = toolCallsOf(last.parts).length === 0 && textOf(last.parts) === text;
  const { attached } = isWhole ? dialogue.turnOf(last) : { attached: undefined };

  const moved = (place: number): number =>
    place <= dialogue.past.end ? place : placeOf(index, made.filter(({ turn }) => turn.at < place).length);
  return {
    message: { role: "assistant", content: text, ...(steps.length > 0 && { steps }) },
    replies: [...made.map(noteOf), ...(attached ? [{ attached }] : [])],
    translate: ({ from, cleared, cut, summary }) => ({
      from: moved(from),
      cleared: moved(cleared),
      ...(cut && { cut: { ...cut, at: moved(cut.at) } }),
      ...(summary && { summary: { ...summary, upTo: moved(summary.upTo) } }),
    }),
  };
}
