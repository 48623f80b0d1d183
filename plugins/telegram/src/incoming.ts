import type { Step } from "@graph/agents/client";
import { GraphError } from "@graph/spec/errors";
import type { Context } from "grammy";
import type { Settings } from "./settings.ts";

/** The most that the Bot API lets a bot download. */
const MOST_BYTES = 20 * 2 ** 20;
const DOWNLOAD_MS = 60_000;
const MEDIA = /^(image\/(jpeg|png|webp|gif)|audio\/(mpeg|wav|ogg|mp4|flac|aac))$/;
/** A file's type is whatever its sender's program calls it. */
const OTHER_NAMES = new Map([
  ["audio/mp3", "audio/mpeg"],
  ["audio/m4a", "audio/mp4"],
  ["audio/opus", "audio/ogg"],
  ["audio/opus+ogg", "audio/ogg"],
  ["audio/wave", "audio/wav"],
  ["audio/vnd.wave", "audio/wav"],
]);

async function download(context: Context, id: string, { api_root, bot_token }: Settings): Promise<Buffer> {
  const { file_path: path } = await context.api.getFile(id);
  // The address holds the token, so no error about it is passed on.
  const response = await fetch(`${api_root}/file/bot${bot_token}/${path}`, {
    signal: AbortSignal.timeout(DOWNLOAD_MS),
  }).catch(() => undefined);
  if (!response?.ok)
    throw new GraphError("download-failed", "The file could not be downloaded. Send it again.");
  return Buffer.from(await response.arrayBuffer());
}

/** Undefined if the message has nothing to answer, as when someone joins a group. */
export async function stepOf(context: Context, settings: Settings): Promise<Step | undefined> {
  const { text, caption, photo, document, audio, voice, video } = context.msg ?? {};
  const content = text ?? caption ?? "";
  const largest = photo?.at(-1);
  const file = largest ? { ...largest, mime_type: "image/jpeg" } : (document ?? audio ?? voice ?? video);
  if (!file) return content === "" ? undefined : { role: "user", content };

  const named = (file.mime_type ?? (voice ? "audio/ogg" : "")).replace("audio/x-", "audio/");
  const type = OTHER_NAMES.get(named) ?? named;
  if (!MEDIA.test(type) && !/^text\/|^application\/(json|xml|(x-)?yaml)$/.test(type))
    throw new GraphError("unsupported", "I can take text, photos, voice notes, audio and text files.");
  if ((file.file_size ?? 0) > MOST_BYTES)
    throw new GraphError("too-large", "A bot cannot fetch a file of more than 20 MB.");
  const bytes = await download(context, file.file_id, settings);
  if (MEDIA.test(type))
    return { role: "user", content, media: [`data:${type};base64,${bytes.toString("base64")}`] };
  return { role: "user", content: `${content}\n\n${new TextDecoder().decode(bytes)}`.trim() };
}
