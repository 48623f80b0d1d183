import { GraphError, messageOf } from "@graph/spec/errors";
import { type Json, toJson, toText } from "@graph/spec/json";
import type { Value } from "../../extensions/handler.ts";
import type { ToolCallContext } from "../../extensions/tool.ts";
import { type Content, readContent } from "../../models/history/parts.ts";

/** What a tool's `toModelOutput` gives. */
export interface ModelOutput {
  type: string;
  value?: Value;
  reason?: string;
}

const base64Of = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/** Version 7 tags a file's data, which may be bytes or a `URL`. Messages have neither. */
function plainPart({ providerOptions: _options, ...part }: Value): Json {
  if (part.data?.type === "text") return { type: "text", text: part.data.text };
  const source = part.data?.url?.toString() ?? part.data?.data;
  if (source === undefined) return toJson(part, "What toModelOutput gave");
  const data = typeof source === "string" ? source : base64Of(new Uint8Array(source));
  return toJson({ ...part, data }, "What toModelOutput gave");
}

function contentOf(parts: readonly unknown[]): Content {
  const plain = parts.map(plainPart);
  try {
    return readContent(plain);
  } catch (error) {
    throw new GraphError("invalid-tool", `What toModelOutput gave ${messageOf(error)}.`);
  }
}

/** Shows it to the model, or throws if it is an error. */
export function showOutput({ type, value, reason }: ModelOutput, { show }: ToolCallContext): void {
  if (type === "content") {
    const { texts, attachments } = contentOf(value);
    show(texts.join("\n\n"), attachments);
    return;
  }
  if (type === "execution-denied") throw new GraphError("tool-failed", reason ?? "The call was denied.");
  const text = toText(toJson(value, "What toModelOutput gave"));
  if (type.startsWith("error")) throw new GraphError("tool-failed", text);
  show(text);
}
