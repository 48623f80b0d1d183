import { ALLOWANCE, byteLength } from "@graph/spec/plan";
import type { Attachment, ModelRequest } from "../extensions/provider.ts";
import { pdfSize } from "./pdf-size.ts";

/** Upper bounds on the input tokens of a request. */
export interface RequestSize {
  text: number;
  /** Of the attachments that can be measured. */
  media: number;
  /** One that cannot, as a noun. */
  unmeasured?: string;
  hasAudio: boolean;
}

/** The models that count a picture as tens of thousands of tokens have a context that this many fill. */
const LARGE_PAGES = 3;
/** A conversation sends its attachments again with each turn. */
const measured = new WeakMap<Attachment, Promise<number | undefined>>();

async function mediaTokens(attachment: Attachment): Promise<number | undefined> {
  const { mediaType } = attachment;
  // A URL that does not tell its type may be a document's.
  if (mediaType.startsWith("image/") && mediaType !== "image/*") return ALLOWANCE.image;
  if (!("data" in attachment)) return undefined;
  const { data } = attachment;
  if (/^(audio|text)\//.test(mediaType)) return ALLOWANCE.image + data.length;
  const pdf = mediaType === "application/pdf" ? await pdfSize(data) : undefined;
  if (!pdf) return undefined;
  const pictures = Math.min(pdf.pages, LARGE_PAGES) * ALLOWANCE.image + (pdf.pages - 1) * ALLOWANCE.page;
  return pictures + Math.max(data.length, pdf.contentBytes);
}

function textBytes({ system, messages, tools, disabledTools = [], output }: ModelRequest): number {
  let bytes = ALLOWANCE.request + byteLength(system);
  if (output) bytes += ALLOWANCE.toolsOrSchema + byteLength(output);
  if (tools.length + disabledTools.length > 0)
    bytes += ALLOWANCE.toolsOrSchema + byteLength([tools, disabledTools]);
  for (const message of messages) {
    bytes += ALLOWANCE.message;
    if (message.role === "assistant")
      bytes += message.parts
        ? byteLength(message.parts)
        : byteLength(message.content) + byteLength(message.toolCalls);
    else bytes += byteLength(message.content);
    if (message.role === "tool") bytes += byteLength(message.callId);
  }
  return bytes;
}

export async function sizeOf(request: ModelRequest): Promise<RequestSize> {
  const size: RequestSize = { text: textBytes(request), media: 0, hasAudio: false };
  for (const message of request.messages) {
    if (message.role === "assistant") continue;
    for (const attachment of message.attachments ?? []) {
      const measuring = measured.get(attachment) ?? mediaTokens(attachment);
      measured.set(attachment, measuring);
      const tokens = await measuring;
      size.media += tokens ?? 0;
      size.hasAudio ||= /^(audio|video)\//.test(attachment.mediaType);
      if (tokens === undefined)
        size.unmeasured ??= "url" in attachment ? "a file at a URL" : "a file whose length cannot be told";
    }
  }
  return size;
}
