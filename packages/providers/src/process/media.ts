import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type GenerateRequest,
  type GenerateResult,
  type MediaUsage,
  ProviderError,
  type TranscribeRequest,
  type TranscribeResult,
} from "@graph/runtime";
import { extensionOf } from "../common/extensions.ts";
import { MOST_MB } from "../common/sdk-fetch.ts";
import type { ParsedLine } from "./reader.ts";

/** Starts the program with one request, and gives what it prints. */
type Ask = (request: object) => AsyncIterable<ParsedLine>;

const USUAL = {
  speech: ["wav", "audio/wav"],
  image: ["png", "image/png"],
  video: ["mp4", "video/mp4"],
} as const;

async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "graph-media-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function transcribe(ask: Ask, name: string, request: TranscribeRequest): Promise<TranscribeResult> {
  const { model, audio, language, prompt } = request;
  return inFolder(async (folder) => {
    const path = join(folder, `audio.${extensionOf(audio.mediaType)}`);
    await writeFile(path, audio.bytes);
    const file = { file_path: path, media_type: audio.mediaType };
    const result: Partial<TranscribeResult> = {};
    for await (const said of ask({ type: "transcribe", request_id: 0, model, ...file, language, prompt })) {
      if (said.type === "text") result.text = (result.text ?? "") + said.text;
      else if (said.type === "media-usage") result.usage = said.usage;
    }
    if (result.text !== undefined) return { ...result, text: result.text };
    throw new ProviderError("unsupported", `${name} printed no T: or J: line, so it does not transcribe.`);
  });
}

export function generate(ask: Ask, name: string, request: GenerateRequest): Promise<GenerateResult> {
  const { model, make, prompt, voice, instructions, format, size, quality, seconds, job } = request;
  const [usualEnding, usualType] = USUAL[make];
  return inFolder(async (folder) => {
    const path = join(folder, `${make}.${format ?? usualEnding}`);
    const settings = { voice, instructions, format, size, quality, seconds, job };
    // The runtime goes by the bytes where it knows their kind, which raw samples do not tell.
    let mediaType: string = format === "pcm" ? "audio/pcm" : usualType;
    let started: string | undefined;
    let usage: MediaUsage | undefined;
    const asked = { type: "generate", request_id: 0, model, make, prompt, ...settings, output_path: path };
    for await (const said of ask(asked)) {
      if (said.type === "file") mediaType = said.mediaType;
      else if (said.type === "job") started = said.id;
      else if (said.type === "media-usage") usage = said.usage;
    }
    if (started !== undefined) return { job: started, usage };
    const written = await stat(path).catch(() => undefined);
    if (!written?.isFile())
      throw new ProviderError("bad-response", `${name} wrote no file to the request's "output_path".`);
    if (written.size > MOST_MB * 2 ** 20)
      throw new ProviderError("too-large", `${name} wrote more than ${MOST_MB} MB.`);
    return { bytes: await readFile(path), mediaType, usage };
  });
}
