import {
  type Attachment,
  type Message,
  type ModelRequest,
  ProviderError,
  type ToolMessage,
} from "@graph/runtime";

/** What a server can be given. A kind without `-url` is sent as data. */
export type AttachmentKind = "image" | "image-url" | "pdf" | "pdf-url" | "audio";

export function isImage({ mediaType }: Attachment): boolean {
  return mediaType.startsWith("image/");
}

function isPdf({ mediaType }: Attachment): boolean {
  return mediaType === "application/pdf";
}

export function audioFormat({ mediaType }: Attachment): "wav" | "mp3" | undefined {
  if (/^audio\/(x-)?wave?$/.test(mediaType)) return "wav";
  return /^audio\/(mpeg|mp3)$/.test(mediaType) ? "mp3" : undefined;
}

export function urlOf(attachment: Attachment): string {
  return "url" in attachment ? attachment.url : `data:${attachment.mediaType};base64,${attachment.data}`;
}

/** A PDF as both of OpenAI's APIs take it. They refuse one without a name. */
export function pdfFile(attachment: Attachment): { filename: string; file_data: string } {
  return { filename: attachment.name ?? "document.pdf", file_data: urlOf(attachment) };
}

const KIND_NAMES: Record<AttachmentKind, string> = {
  image: "image files",
  "image-url": "image URLs",
  pdf: "PDF files",
  "pdf-url": "PDF URLs",
  audio: "WAV and MP3 files",
};

/** Adapts a request's attachments for a server that takes only these kinds. */
export function fitAttachments(
  name: string,
  request: ModelRequest,
  takes: readonly AttachmentKind[],
): ModelRequest {
  checkAttachments(name, request, takes);
  return {
    ...request,
    messages: request.messages.map((message) => fitToolResult(withTrueTypes(message), takes)),
  };
}

/** How each type's files begin, in base64. */
const IMAGE_STARTS = Object.entries({
  "image/png": "iVBORw0KGgo",
  "image/jpeg": "/9j/",
  "image/gif": "R0lGOD",
  "image/webp": "UklGR",
});

/** Anthropic refuses an image whose stated type is not its real one, as with a JPEG that is named `.png`. */
function withTrueTypes(message: Message): Message {
  if (message.role === "assistant" || !message.attachments) return message;
  const attachments = message.attachments.map((attachment) => {
    if (!("data" in attachment) || !isImage(attachment)) return attachment;
    const [mediaType] = IMAGE_STARTS.find(([, start]) => attachment.data.startsWith(start)) ?? [];
    return mediaType ? { ...attachment, mediaType } : attachment;
  });
  return { ...message, attachments };
}

/** Vendors refuse the whole request for an image of any other type. */
const COMMON_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

/**
 * A graph cannot control what a tool returns, so an attachment that the model cannot take becomes a note, and is no
 * error.
 */
function fitToolResult(message: Message, takes: readonly AttachmentKind[]): Message {
  if (message.role !== "tool" || !message.attachments) return message;
  const isTaken = (attachment: Attachment): boolean =>
    takes.some(
      (kind) => kind === kindOf(attachment) && (kind !== "image" || COMMON_IMAGE.test(attachment.mediaType)),
    ) && !("data" in attachment && attachment.data === "");
  return withNotes(message, isTaken);
}

export function withNotes(message: ToolMessage, isTaken: (attachment: Attachment) => boolean): ToolMessage {
  const { attachments = [] } = message;
  const notes = attachments
    .filter((attachment) => !isTaken(attachment))
    .map(
      ({ name = "An attachment", mediaType }) =>
        `[${name} (${mediaType}) is left out: this model cannot take it.]`,
    );
  const content = [message.content, ...notes].filter(Boolean).join("\n");
  return { ...message, content, attachments: attachments.filter(isTaken) };
}

/** Fails before sending, since some servers drop what they cannot read and answer as if it were not there. */
function checkAttachments(name: string, request: ModelRequest, takes: readonly AttachmentKind[]): void {
  const refused = request.messages
    .flatMap((message) => (message.role === "user" ? (message.attachments ?? []) : []))
    .find((attachment) => !takes.some((kind) => kind === kindOf(attachment)));
  if (!refused) return;
  const what = `${refused.name ?? "an attachment"} (${refused.mediaType}${"url" in refused ? ", by URL" : ""})`;
  const allowed = takes.map((kind) => KIND_NAMES[kind]).join(", ") || "no attachments";
  throw new ProviderError("unsupported-attachment", `${name} cannot take ${what}. It takes ${allowed}.`, {
    unbilled: true,
  });
}

function kindOf(attachment: Attachment): string | undefined {
  const suffix = "url" in attachment ? "-url" : "";
  if (isImage(attachment)) return `image${suffix}`;
  if (isPdf(attachment)) return `pdf${suffix}`;
  return audioFormat(attachment) && `audio${suffix}`;
}
