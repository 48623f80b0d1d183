import { GraphError } from "@graph/spec/errors";
import { isObject, type Json } from "@graph/spec/json";
import { fileOf } from "../chat/files.ts";
import type { TextMessage } from "../chat/turn.ts";
import { about, type Infer, listOf, oneOf, open, orNull, type Schema, text } from "../http/schema.ts";

const MESSAGE: Schema<{ id: string; role: string; parts: { type: string }[] }> = open(
  { id: text, role: text, parts: listOf(open({ type: text }, "type")) },
  "id",
  "role",
  "parts",
);

type Message = Infer<typeof MESSAGE>;

/** What `DefaultChatTransport` sends. An app may add keys of its own. */
export const BODY: Schema<{
  id: string;
  messages?: Message[];
  message?: Message;
  trigger?: "submit-message" | "regenerate-message";
  messageId?: string | null;
}> = open(
  {
    id: about(text, "The chat, which is the thread."),
    messages: about(listOf(MESSAGE), "Only the last is read."),
    message: about(MESSAGE, "In place of `messages`."),
    trigger: oneOf("submit-message", "regenerate-message"),
    messageId: about(orNull(text), "The message that is edited, regenerated or answered."),
  },
  "id",
);

export interface Question {
  kind: "new" | "edit" | "regenerate";
  /** That of the user's message. */
  id: string;
  message: TextMessage;
  /** The reply to regenerate, if the client names it. */
  replaces?: string;
}

export interface Answers {
  kind: "answers";
  run: string;
  /** By the id of the part. */
  approvals: Map<string, Json>;
  outputs: Map<string, Json>;
}

/** Both kinds of id are keys in the store. */
export function checkId(of: "chat" | "message", id: string): string {
  if (of === "chat" && /^\.\.?$/.test(id))
    throw new GraphError("invalid-request", `A chat's id cannot be "${id}", since no address can name it.`);
  if (/^[^\p{Cc}\p{Cs}]+$/u.test(id) && id.length <= 256) return id;
  throw new GraphError("invalid-request", `A ${of}'s id must be one line of text, of 1 to 256 characters.`);
}

const fieldsOf = (part: object): Readonly<Record<string, Json | undefined>> => part as Record<string, Json>;

function userMessageOf({ parts }: Message, takesMedia: boolean): TextMessage {
  const said = parts.filter(({ type }) => !type.startsWith("data-"));
  const texts = said.flatMap((part) => (part.type === "text" ? [fieldsOf(part).text] : []));
  if (texts.some((each) => typeof each !== "string"))
    throw new GraphError("invalid-request", 'A part of the type "text" needs a "text".');
  const content = texts.join("\n");
  const files = said.filter(({ type }) => type !== "text").map((part) => fileOf(part, takesMedia));
  if (content.trim() === "" && files.length === 0)
    throw new GraphError("invalid-input", "The message is empty. Send text or a file.");
  return { role: "user", content, files };
}

function answersIn({ id: run, parts }: Message): Answers {
  const answers: Answers = { kind: "answers", run, approvals: new Map(), outputs: new Map() };
  for (const { state, approval, toolCallId, output } of parts.map(fieldsOf)) {
    if (state === "output-available" && output !== undefined) answers.outputs.set(String(toolCallId), output);
    if (state !== "approval-responded" || !isObject(approval)) continue;
    const { id, approved, reason } = approval;
    const choice = approved === true ? "approve" : "reject";
    answers.approvals.set(String(id), { choice, ...(typeof reason === "string" && { reason }) });
  }
  return answers;
}

/** All that is taken from a client: one message of the user's, or their answers to what one reply asked. */
export function askedIn(body: Infer<typeof BODY>, takesMedia: boolean): Question | Answers {
  const { message, messages = [], trigger, messageId } = body;
  const named =
    trigger === "regenerate-message" ? undefined : messages.findLast(({ id }) => id === messageId);
  const last = message ?? named ?? messages.at(-1);
  if (last?.role === "assistant" && trigger !== "regenerate-message") return answersIn(last);
  if (last?.role !== "user")
    throw new GraphError("invalid-request", "The last message must be a user's, or answer an approval.");
  const asked = { id: checkId("message", last.id), message: userMessageOf(last, takesMedia) };
  if (trigger === "regenerate-message")
    return { kind: "regenerate", ...asked, replaces: messageId ?? undefined };
  return { kind: messageId === last.id ? "edit" : "new", ...asked };
}
