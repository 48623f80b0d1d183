import type { Runtime, StoredRun, Wait } from "@graph/runtime";
import { messageOf } from "../chat/turn.ts";
import { audienceOf } from "./audience.ts";
import { resultAfter } from "./outcome.ts";
import { messageFrom, type UiMessage } from "./protocol.ts";
import { Reply } from "./reply.ts";
import { isOurs, standInId } from "./turns.ts";

/**
 * One turn as the user saw it. It comes from the run and not from the graph's history, which has prompts and blocked
 * drafts, and lacks what a guard said. A reply that is still being written is left out.
 */
export async function messagesOfTurn(
  runtime: Runtime,
  { id, status }: StoredRun,
  mayAnswer?: (wait: Wait) => boolean,
): Promise<UiMessage[]> {
  const [plan, events] = await Promise.all([runtime.plan(id), runtime.events(id)]);
  const [start] = events;
  if (start?.event !== "run_start") return [];
  const { content, files = [] } = messageOf(plan, start);
  const question: UiMessage = {
    id: (isOurs(id) && start.messageId) || standInId(id),
    role: "user",
    parts: [
      ...files.map(({ mediaType = "image/*", ...file }) => ({ type: "file" as const, mediaType, ...file })),
      ...(content === "" ? [] : [{ type: "text" as const, text: content }]),
    ],
  };
  if (status === "running") return [question];
  const reply = new Reply(id, audienceOf(plan, mayAnswer));
  const chunks = events.flatMap((event) => reply.hear(event));
  chunks.push(...reply.end(await resultAfter(runtime, id, plan, events)));
  return [question, messageFrom(id, chunks)];
}
