import type { AssistantMessage } from "@graph/runtime";
import { isObject, type JsonObject } from "@graph/spec/json";
import type { ChatQuirks } from "@graph/spec/plan";

/** What a server attached to a reply and wants back: the data of the reply's one opaque part. */
export type Kept = {
  reasoning?: string;
  reasoning_content?: string;
  /** OpenRouter's blocks, with the signatures of the vendor behind it. */
  reasoning_details?: JsonObject[];
  /** Gemini's signature of a reply's text. */
  extra_content?: JsonObject;
  /** Mistral's reasoning, which is a part of the content. */
  thinking_chunk?: JsonObject;
  /** Reasoning that came in `<think>` tags. */
  tagged?: string;
  /** For each tool call, the fields that are not the protocol's. */
  calls?: JsonObject[];
};

/** The fields are picked, since an alias in a stored conversation may once have named a model with another API. */
export function keptOf(
  { parts = [], toolCalls = [] }: AssistantMessage,
  quirks: ChatQuirks,
  hasTools: boolean,
): Kept {
  const data = parts.find((part) => part.type === "opaque")?.data;
  if (!isObject(data)) return {};
  const { reasoning, reasoning_content, reasoning_details, extra_content, thinking_chunk, tagged, calls } =
    data as Kept;
  if (!quirks.returnReasoning) return { extra_content, calls };
  // Only where there are tools does a server read the `reasoning_content` of a finished answer.
  const isRead = hasTools || toolCalls.length > 0 || quirks.returnReasoning === "always";
  return {
    ...(isRead && reasoning_content !== undefined && { reasoning_content }),
    ...{ reasoning, reasoning_details, extra_content, thinking_chunk, tagged, calls },
  };
}

/** The field of each type of OpenRouter's blocks whose text comes in pieces. */
const STREAMED_FIELDS = new Map([
  ["reasoning.text", "text"],
  ["reasoning.summary", "summary"],
]);

/** Adds a piece to the block that it belongs to, since a signature holds only for a whole block. Gives its text. */
export function addDetail(details: JsonObject[], piece: JsonObject): string {
  const field = STREAMED_FIELDS.get(String(piece.type));
  const text = field && typeof piece[field] === "string" ? piece[field] : "";
  const last = details.at(-1);
  const differs = (key: string): boolean => (last?.[key] ?? piece[key]) !== (piece[key] ?? last?.[key]);
  // A signature ends its block.
  if (!field || !last || ["type", "index", "id"].some(differs) || (last.signature && text))
    details.push(piece);
  else {
    const set = Object.entries(piece).filter(([, value]) => value !== null && value !== "");
    details[details.length - 1] = {
      ...last,
      ...Object.fromEntries(set),
      [field]: `${last[field] ?? ""}${text}`,
    };
  }
  return text;
}
