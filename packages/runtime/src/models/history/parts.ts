import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonObject, toText } from "@graph/spec/json";
import { isMedia, isMediaId, type Media } from "@graph/spec/plan";
import type { Attachment, ToolCall } from "../../extensions/provider.ts";
import { mediaTypeAt } from "../media-types.ts";

// Reads the content of a message, as OpenAI's two APIs, Anthropic's, the AI SDK, LangChain and AG-UI write it.
// A message may come from anybody, so nothing here opens a file or a connection.

export interface Content {
  texts: string[];
  attachments: Attachment[];
  calls: ToolCall[];
  results: Result[];
}

export interface Result {
  id: string;
  text: string;
  attachments: readonly Attachment[];
  isError: boolean;
}

const TEXT = /^((input_|output_)?text|refusal)$/;
const MEDIA = /^((input_)?(image|file|audio)|image_url|document|media|binary|(image|file)-(data|url))$/;
const CALL = /^(tool-call|tool_use)$/;
const RESULT = /^(tool-result|tool_result)$/;
/** The AI SDK's messages for the screen have a call and its result in one part. */
const CALL_AND_RESULT = /^(tool-.+|dynamic-tool)$/;
/** Reasoning is signed for one model and one request, and the rest is for the screen. */
const UNSENT = /^(reasoning|thinking|redacted_thinking|step-start|source-.+|data-.+|tool-approval-.+)$/;
const LIKE_A_PART = /^(video|video_url|audio_url|input_video)$/;

const SIGNATURES = Object.entries({
  iVBOR: "image/png",
  "/9j/": "image/jpeg",
  R0lGOD: "image/gif",
  JVBER: "application/pdf",
  SUQz: "audio/mpeg",
});

const bad = (problem: string): GraphError => new GraphError("invalid-message", problem);
const typeOf = (part: Json): string => (isObject(part) && typeof part.type === "string" ? part.type : "");
const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const firstText = (...values: (Json | undefined)[]): string | undefined =>
  values.find((value): value is string => typeof value === "string" && value !== "");

/** Any other list is data, which a model reads as JSON. */
export const isParts = (content: Json | undefined): content is Json[] =>
  isList(content) &&
  content.some((part) =>
    [TEXT, MEDIA, CALL, RESULT, CALL_AND_RESULT, UNSENT, LIKE_A_PART].some((kind) => kind.test(typeOf(part))),
  );

/** Its bytes are read as a request is sent. Until then, `size` tells how much room they will take. */
export function attachmentOf({ id, mediaType, name, size }: Media): Attachment & { size: number } {
  return { mediaType, name, size, url: id };
}

function sniffed(data: string): string | undefined {
  if (data.startsWith("UklGR")) return atob(data.slice(0, 16)).endsWith("WAVE") ? "audio/wav" : "image/webp";
  return SIGNATURES.find(([start]) => data.startsWith(start))?.[1];
}

function decoded(data: string): string {
  return new TextDecoder().decode(Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)));
}

/** A file of text comes back as text. */
function readMedia(part: JsonObject): Attachment | string {
  const inner = fieldsOf([part.image_url, part.file, part.input_audio, part.source].find(isObject));
  const {
    data,
    base64: bytes,
    url,
    image,
    image_url,
    file_data,
    file_url,
    mediaType,
    mimeType,
    media_type,
    mime_type,
    format,
    filename,
    name,
    title,
  } = { ...part, ...inner };
  const called = firstText(filename, name, title);
  const titled = (text: string): string => (called ? `## ${called}\n\n${text}` : text);
  if (inner.type === "text") return titled(toText(data));
  const source = firstText(data, bytes, url, image, image_url, file_data, file_url);
  if (source === undefined)
    throw bad('has no "data" or "url" as text. Bytes must be base64, and a file cannot be named by an id');
  const audio = format === "mp3" ? "audio/mpeg" : typeof format === "string" ? `audio/${format}` : undefined;
  const stated = firstText(mediaType, mimeType, media_type, mime_type, audio);
  const named = called === undefined ? {} : { name: called };

  if (isMediaId(source)) return { mediaType: stated ?? "application/octet-stream", url: source, ...named };
  if (/^https?:\/\//i.test(source) && URL.canParse(source)) {
    const guessed = mediaTypeAt(new URL(source));
    const isDocument = guessed === "image/*" && /file|document/.test(typeOf(part));
    return { mediaType: stated ?? (isDocument ? "application/pdf" : guessed), url: source, ...named };
  }
  const [header = "", inUrl] = /^data:([^;,]*)[^,]*;base64,/.exec(source) ?? [];
  const base64 = source.slice(header.length).replace(/[\r\n]/g, "");
  const isBase64 = base64.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(base64);
  if (!isBase64)
    throw bad("must hold base64, a base64 data: URL or an https: URL. A message cannot name a file");
  const type = [inUrl, stated].find((each) => each && !each.endsWith("*")) ?? sniffed(base64);
  if (!type) throw bad('needs a "mediaType", such as "image/png"');
  if (/^text\/|^application\/(json|xml|yaml)/.test(type)) return titled(decoded(base64));
  return { mediaType: type, data: base64, ...named };
}

/** OpenAI gives the arguments as JSON text. */
export function readCall(given: Json): ToolCall {
  const call = fieldsOf(given);
  const {
    id,
    toolCallId,
    name,
    toolName,
    arguments: text,
    input,
    args,
  } = { ...call, ...fieldsOf(call.function) };
  const [callId, tool] = [firstText(toolCallId, id), firstText(toolName, name)];
  if (callId === undefined || tool === undefined)
    throw bad("needs the id of the call and the name of its tool");
  try {
    return {
      id: callId,
      name: tool,
      args: typeof text === "string" ? JSON.parse(text) : (text ?? input ?? args ?? {}),
    };
  } catch {
    return { id: callId, name: tool, args: text as string };
  }
}

export function readResult(id: Json | undefined, given: Json | undefined, isError: boolean): Result {
  if (typeof id !== "string") throw bad("needs the id of the call that it answers");
  // The AI SDK wraps a result as { type, value }.
  const kind = typeOf(given ?? null);
  const isWrapped = /^((error-)?(text|json)|content)$/.test(kind) && "value" in fieldsOf(given);
  const { texts, attachments } = readContent(isWrapped ? fieldsOf(given).value : given);
  return {
    id,
    text: texts.join("\n"),
    attachments,
    isError: isError || (isWrapped && kind.startsWith("error")),
  };
}

function readPart(part: Json, into: Content): void {
  const type = typeOf(part);
  const fields = fieldsOf(part);
  if (typeof part === "string") into.texts.push(part);
  else if (isMedia(part)) into.attachments.push(attachmentOf(part));
  else if (TEXT.test(type)) {
    const text = fields.text ?? fields.refusal;
    if (typeof text !== "string") throw bad('needs a "text"');
    into.texts.push(text);
  } else if (MEDIA.test(type)) {
    const media = readMedia(fields);
    if (typeof media === "string") into.texts.push(media);
    else into.attachments.push(media);
  } else if (CALL.test(type)) into.calls.push(readCall(part));
  else if (RESULT.test(type)) {
    const { toolCallId, tool_use_id, output, result, content, is_error, isError } = fields;
    into.results.push(
      readResult(toolCallId ?? tool_use_id, output ?? result ?? content, (is_error ?? isError) === true),
    );
  } else if (UNSENT.test(type)) return;
  else if (CALL_AND_RESULT.test(type)) {
    const { toolCallId, output, errorText } = fields;
    into.calls.push(readCall({ toolName: type.slice("tool-".length), ...fields }));
    if (output !== undefined || errorText !== undefined)
      into.results.push(readResult(toolCallId, errorText ?? output, errorText !== undefined));
  } else throw bad("is of no known type. Use text, image, file or input_audio");
}

export function readContent(content: Json | undefined): Content {
  const read: Content = { texts: [], attachments: [], calls: [], results: [] };
  if (!isParts(content)) return { ...read, texts: [toText(content)] };
  for (const [at, part] of content.entries()) {
    try {
      readPart(part, read);
    } catch (error) {
      if (!GraphError.is(error)) throw error;
      const type = typeOf(part).slice(0, 40);
      throw bad(`has a part (number ${at + 1}${type && `, "${type}"`}) that ${error.message}`);
    }
  }
  return read;
}
