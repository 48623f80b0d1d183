import type { ModelChunk } from "@graph/runtime";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { SIGN_OF_LIFE } from "../common/stream.ts";
import { addDetail, type Kept } from "./kept.ts";
import type { CallFragment } from "./tool-calls.ts";

export interface Delta {
  content?: string | JsonObject[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: JsonObject[] | null;
  extra_content?: { google?: { thought?: boolean; thought_signature?: string } } | null;
  tool_calls?: (CallFragment | null)[] | null;
}

/** Finds the text and the reasoning in one reply's deltas, wherever the vendor puts them. */
export class DeltaReader {
  /** By the field that it came in: the server wants it back in that same field. */
  readonly #reasoning: Pick<Kept, "reasoning" | "reasoning_content"> = {};
  readonly #details: JsonObject[] = [];
  #thinking: { text: string; fields: JsonObject } | undefined;
  #signature: string | undefined;
  #isInSummary = false;

  read(delta: Delta): ModelChunk[] {
    const chunks: ModelChunk[] = [];
    const add = (type: "text" | "reasoning", text: string): unknown => text && chunks.push({ type, text });
    add("reasoning", this.#thoughtIn(delta));
    const { content, extra_content: extra } = delta;
    this.#signature = extra?.google?.thought_signature ?? this.#signature;
    if (typeof content === "string") {
      const [summary, text] = this.#splitSummary(content, extra?.google?.thought === true);
      add("reasoning", summary);
      add("text", text);
    } else
      for (const part of [content ?? []].flat()) {
        if (part.type === "thinking") add("reasoning", this.#addThinking(part));
        else if (part.type !== "reasoning") add("text", textIn(part));
      }
    return chunks.length === 0 && delta.reasoning_details?.length ? [SIGN_OF_LIFE] : chunks;
  }

  kept(hasCalls: boolean): Kept {
    const { reasoning, reasoning_content } = this.#reasoning;
    const thinking = this.#thinking;
    const details = this.#details.filter(canGoBack);
    return {
      // DeepSeek wants that of every reply, and beside tool calls even an empty one.
      ...((hasCalls ? reasoning_content !== undefined : reasoning_content) && { reasoning_content }),
      // Chat templates use earlier reasoning only within a run of tool calls, and the details repeat it.
      ...(hasCalls && reasoning && this.#details.length === 0 && { reasoning }),
      ...(details.length > 0 && { reasoning_details: details }),
      ...(thinking && {
        thinking_chunk: { ...thinking.fields, thinking: [{ type: "text", text: thinking.text }] },
      }),
      ...(this.#signature && { extra_content: { google: { thought_signature: this.#signature } } }),
    };
  }

  /** Servers that fill several of these fields put the same text in each. */
  #thoughtIn(delta: Delta): string {
    const field = delta.reasoning && !delta.reasoning_content ? "reasoning" : "reasoning_content";
    const thought = delta[field];
    const inDetails = delta.reasoning_details?.map((piece) => addDetail(this.#details, piece)).join("") ?? "";
    if (typeof thought !== "string") return inDetails;
    this.#reasoning[field] = (this.#reasoning[field] ?? "") + thought;
    return thought || inDetails;
  }

  #addThinking({ thinking, ...fields }: JsonObject): string {
    const text = textIn(thinking);
    const before = this.#thinking;
    this.#thinking = { text: (before?.text ?? "") + text, fields: { ...before?.fields, ...fields } };
    return text;
  }

  /** Gemini marks the deltas of a summary of its thoughts, but the closing tag comes with the answer's first words. */
  #splitSummary(content: string, isMarked: boolean): [summary: string, text: string] {
    if (!content || (!isMarked && !this.#isInSummary)) return ["", content];
    const [summary = "", ...after] = content.replace(/^<thought>/, "").split("</thought>");
    this.#isInSummary = isMarked && after.length === 0;
    return isMarked || after.length > 0 ? [summary, after.join("</thought>")] : ["", content];
  }
}

/** Parts without text, such as Mistral's references, are left out. */
function textIn(content: Json | undefined): string {
  if (isList(content)) return content.map(textIn).join("");
  const text = isObject(content) ? content.text : content;
  return typeof text === "string" ? text : "";
}

/** Anthropic and Google refuse thoughts without a signature. */
function canGoBack({ type, format, signature }: JsonObject): boolean {
  return type !== "reasoning.text" || Boolean(signature) || !/^(anthropic|google)-/.test(String(format));
}
