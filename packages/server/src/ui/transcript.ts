import { mediaIn } from "@graph/spec/plan";
import { messageOf, type TextMessage, textBesideFiles } from "../chat/turn.ts";
import { type ChatTurn, isOurs, type PrunedTurn, standInId } from "../chat/turns.ts";
import { audienceOf } from "./audience.ts";
import { resultAfter } from "./outcome.ts";
import { messageFrom, type UiMessage } from "./protocol.ts";
import { Reply } from "./reply.ts";
import type { Setting } from "./setting.ts";

function questionOf(
  run: string,
  messageId: string | undefined,
  { content, files = [], media = [] }: TextMessage,
): UiMessage {
  return {
    id: (isOurs(run) && messageId) || standInId(run),
    role: "user",
    parts: [
      ...files.map(({ mediaType = "image/*", ...file }) => ({ type: "file" as const, mediaType, ...file })),
      ...media.map((data) => ({ type: "data-media" as const, data })),
      ...(content === "" ? [] : [{ type: "text" as const, text: content }]),
    ],
  };
}

/** The thread keeps the message and the answer, but not the steps between them. */
async function messagesOfPruned({ graph }: Setting, turn: PrunedTurn): Promise<UiMessage[]> {
  const said = await turn.said();
  if (!said) return [];
  const { id } = turn;
  const { messageId, input, files, status, output = null } = said;
  const text = output === null ? "" : textBesideFiles(output);
  return [
    questionOf(id, messageId, messageOf(graph.plan, { input, files })),
    {
      id,
      role: "assistant",
      parts: [
        { type: "step-start" },
        ...(text === "" ? [] : [{ type: "text", text, state: "done" } as const]),
        ...mediaIn(output).map((data) => ({ type: "data-media" as const, data })),
      ],
      metadata: { run: id, status },
    },
  ];
}

/**
 * One turn as the user saw it. It never comes from the graph's history, which has prompts and unchecked drafts, and
 * lacks what a guard said. A reply that is still being written is left out.
 */
export async function messagesOfTurn(setting: Setting, turn: ChatTurn): Promise<UiMessage[]> {
  if (turn.status === "pruned") return messagesOfPruned(setting, turn);
  const { runtime, mayAnswer } = setting;
  const { id, status } = turn;
  const [plan, events] = await Promise.all([runtime.plan(id), runtime.events(id)]);
  const [start] = events;
  if (start?.event !== "run_start") return [];
  const question = questionOf(id, start.messageId, messageOf(plan, start));
  if (status === "running") return [question];
  const reply = new Reply(id, audienceOf(plan, mayAnswer));
  const chunks = events.flatMap((event) => reply.hear(event));
  chunks.push(...reply.end(await resultAfter(runtime, id, plan, events)));
  return [question, messageFrom(id, chunks)];
}
