import { execFile } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { extname } from "node:path";
import { promisify } from "node:util";
import { GraphError } from "@graph/spec/errors";
import { type Api, GrammyError, InputFile } from "grammy";

/** The most that the Bot API lets a bot upload. */
const MOST_BYTES = 50 * 2 ** 20;
const CONVERSION_MS = 60_000;
/** By a file's ending, ffmpeg's name for its format. With that given, no content can make ffmpeg open anything else. */
const CONVERTIBLE = new Map([
  [".wav", "wav"],
  [".flac", "flac"],
  [".aac", "aac"],
  [".ogg", "ogg"],
]);

export interface Recipient {
  api: Api;
  chat: number;
  topic: number | undefined;
}

/** Telegram plays only Opus in Ogg, MP3 and M4A as a voice note. Undefined if it is no audio, or there is no ffmpeg. */
async function asVoice(path: string, bytes: Buffer): Promise<InputFile | undefined> {
  const ending = extname(path).toLowerCase();
  if (ending === ".mp3" || ending === ".m4a") return new InputFile(bytes, `answer${ending}`);
  if (/^OggS.*OpusHead/s.test(bytes.toString("latin1", 0, 64))) return new InputFile(bytes, "answer.ogg");
  const format = CONVERTIBLE.get(ending);
  if (!format) return undefined;
  const args = ["-nostdin", "-v", "error", "-f", format, "-i", `file:${path}`, "-vn", "-ac", "1"];
  return promisify(execFile)("ffmpeg", [...args, "-c:a", "libopus", "-b:a", "48k", "-f", "ogg", "-"], {
    encoding: "buffer",
    maxBuffer: MOST_BYTES,
    timeout: CONVERSION_MS,
  }).then(
    ({ stdout }) => new InputFile(stdout, "answer.ogg"),
    () => undefined,
  );
}

/** Sends a file of an answer as a voice note, a photo or a video, and else as a document. */
export async function sendFile({ api, chat, topic }: Recipient, path: string): Promise<void> {
  if ((await stat(path)).size > MOST_BYTES)
    throw new GraphError("too-large", "The answer has a file of more than 50 MB, which a bot cannot send.");
  const bytes = await readFile(path);
  const [file, options] = [new InputFile(bytes, `answer${extname(path)}`), { message_thread_id: topic }];
  const voice = await asVoice(path, bytes);
  try {
    if (voice) return void (await api.sendVoice(chat, voice, options));
    if (/\.(png|jpe?g|webp)$/i.test(path)) return void (await api.sendPhoto(chat, file, options));
    if (/\.mp4$/i.test(path)) return void (await api.sendVideo(chat, file, options));
  } catch (error) {
    // A photo may be too large or too narrow, and a user or a group may take no voice notes.
    if (!(error instanceof GrammyError && error.error_code === 400)) throw error;
  }
  await api.sendDocument(chat, file, options);
}
