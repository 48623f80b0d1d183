import type { RunOptions } from "@graph/runtime";
import { readContent } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject } from "@graph/spec/json";

export type ChatFile = NonNullable<RunOptions["files"]>[number];

const FILE_PART = /^(file|image|image_url|input_audio|input_file|input_image)$/;
const TAKEN = /^(image\/(png|jpeg|gif|webp|\*)|application\/pdf|audio\/(mpeg|wav))$/;

const refused = (problem: string): GraphError => new GraphError("invalid-input", problem);

function base64Of(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}

/** A part with a `data:` URL, whatever its type is. */
function asSent({ url, image_url: image, file, filename }: JsonObject): ChatFile | undefined {
  const inner = isObject(file) ? file : {};
  const source = url ?? inner.file_data ?? (isObject(image) ? image.url : image);
  const [, mediaType] = (typeof source === "string" && /^data:([^;,]{0,255})[;,]/.exec(source)) || [];
  if (mediaType === undefined) return undefined;
  const name = inner.filename ?? filename;
  return {
    url: source as string,
    mediaType,
    ...(typeof name === "string" && name !== "" && { filename: name }),
  };
}

export const isForModels = ({ mediaType = "" }: ChatFile): boolean =>
  TAKEN.test(mediaType) || mediaType === "text/plain";

/**
 * A part of a client's message, as a file that models take, or with `isForField` as any file for a `media` field.
 * It keeps nothing else of the part, so no part can pass for a tool's call or result. What no model takes is refused
 * now, since it would stay in the thread.
 */
export function fileOf(part: { type: string }, isForField: boolean): ChatFile {
  if (!FILE_PART.test(part.type))
    throw refused(`A message may have text, images and files, but no "${part.type.slice(0, 40)}".`);
  const sent = isForField && asSent(part as JsonObject);
  if (sent) return sent;
  const { filename: name, file, ...rest } = part as unknown as JsonObject;
  const { filename = name, ...inner } = isObject(file) ? file : {};
  const named = typeof filename === "string" && filename !== "" ? { filename } : {};
  let content: ReturnType<typeof readContent>;
  try {
    content = readContent([{ ...rest, ...inner } as Json]);
  } catch (error) {
    throw GraphError.is(error) ? refused(`The message ${error.message.replace("number 1, ", "")}.`) : error;
  }
  const [media] = content.attachments;
  if (!media)
    return {
      url: `data:text/plain;base64,${base64Of(content.texts.join(""))}`,
      mediaType: "text/plain",
      ...named,
    };
  const mediaType = media.mediaType === "audio/x-wav" ? "audio/wav" : media.mediaType;
  if (!isForField && !TAKEN.test(mediaType))
    throw refused(
      `A file of the type "${mediaType.slice(0, 100)}" cannot be read. Send PNG, JPEG, GIF, WebP, PDF, MP3, WAV or text.`,
    );
  if ("data" in media) return { url: `data:${mediaType};base64,${media.data}`, mediaType, ...named };
  // The model's server fetches it, and may stand in the same network as this one.
  if (!/^https:/i.test(media.url)) throw refused("A file must come as a data: URL or an https: URL.");
  return { url: media.url, mediaType, ...named };
}
