import { type Attachment, GraphError, type Json } from "@graph/runtime";
import { replaceMarks } from "@graph/spec/json";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";

type Inline = Attachment & { data: string };

/** `text` and `attachments` are for a model, and `value` for a node. Throws the result of a call that failed. */
export function readResult({ content = [], structuredContent, isError }: CallToolResult): {
  value: Json;
  text: string;
  attachments: Inline[];
} {
  const parts = content.map(partOf);
  const attachments = parts.filter((part) => typeof part !== "string");
  // The call has had its effect, so a long number is not refused. It keeps its digits as text.
  const structured =
    structuredContent === undefined ? undefined : replaceMarks(structuredContent as Json, (digits) => digits);
  const said = parts.filter((part) => typeof part === "string").join("\n");
  // Some servers repeat their images in the structured result, where a model would read them as base64.
  const text = said || (structured === undefined || attachments.length > 0 ? "" : JSON.stringify(structured));
  if (isError) throw new GraphError("tool-failed", text || "The tool failed, and did not say why.");

  if (structured !== undefined) return { value: structured, text, attachments };
  const urls = attachments.map(({ mediaType, data }) => `data:${mediaType};base64,${data}`);
  return { value: urls.length > 0 ? { text, attachments: urls } : text, text, attachments };
}

function partOf(block: ContentBlock): string | Inline {
  if (block.type === "text") return block.text;
  if (block.type === "image" || block.type === "audio")
    return { mediaType: block.mimeType, data: block.data };
  if (block.type === "resource_link")
    return `${block.name} <${block.uri}>${block.description ? `: ${block.description}` : ""}`;

  const { resource } = block;
  if ("text" in resource) return resource.text;
  const { mimeType: mediaType = "application/octet-stream", blob: data, uri } = resource;
  if (/^text\/|[/+](json|xml)$/.test(mediaType)) return new TextDecoder().decode(Buffer.from(data, "base64"));
  return { mediaType, data, name: uri.split("/").at(-1) || uri };
}
