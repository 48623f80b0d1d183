import {
  type GenerateRequest,
  type GenerateResult,
  ProviderError,
  type TranscribeRequest,
  type TranscribeResult,
} from "@graph/runtime";
import { getOwn } from "@graph/spec/json";
import type OpenAI from "openai";
import { subjectOf } from "../common/errors.ts";
import { extensionOf } from "../common/extensions.ts";
import {
  bodyOf,
  exchange,
  isAtOpenAi,
  type MediaServer,
  numberIn,
  objectOf,
  textOf,
  tooLarge,
  unexpected,
  usageIn,
} from "./exchange.ts";

const MOST_AUDIO_BYTES = 25 * 2 ** 20;
const MOST_CHARACTERS = 4096;
/** The GPT-4o models stop here, and do not say that they have. */
const MOST_TRANSCRIPT_TOKENS = 2000;
/** OpenAI requires a voice, and the servers that copy it know this one. */
const DEFAULT_VOICE = "alloy";
const PLAIN_FORMATS: readonly unknown[] = ["text", "srt", "vtt"];
const SPEECH_TYPES: Record<string, string> = {
  mp3: "audio/mpeg",
  opus: "audio/ogg",
  aac: "audio/aac",
  flac: "audio/flac",
  wav: "audio/wav",
  pcm: "audio/pcm",
};

export async function transcribe(
  server: MediaServer,
  { model, audio, language, prompt, options }: TranscribeRequest,
  signal: AbortSignal,
): Promise<TranscribeResult> {
  const { client, endpoint } = server;
  if (isAtOpenAi(endpoint) && audio.bytes.length > MOST_AUDIO_BYTES) {
    const size = (audio.bytes.length / 2 ** 20).toFixed(1);
    throw tooLarge(
      endpoint,
      `takes at most 25 MB of audio, and this has ${size}. Compress it, or cut it up.`,
    );
  }
  // OpenAI tells the format by the name.
  const name = `audio.${extensionOf(audio.mediaType)}`;
  const file = new File([audio.bytes as Uint8Array<ArrayBuffer>], name, { type: audio.mediaType });
  const body = bodyOf<OpenAI.Audio.TranscriptionCreateParamsNonStreaming>(
    { response_format: "json", ...options },
    { model, language, prompt, file },
  );
  const answer = await exchange(server, signal, (sending) =>
    client.audio.transcriptions.create(body, sending),
  );
  if (PLAIN_FORMATS.includes(body.response_format)) return { text: textOf(answer) };

  const said = objectOf(answer, endpoint);
  if (typeof said.text !== "string") throw unexpected(answer, endpoint);
  const usage = usageIn(said);
  const isOneBlock = /^gpt-4o-.*transcribe/.test(model) && !body.chunking_strategy;
  if (isOneBlock && (usage.outputTokens ?? 0) >= MOST_TRANSCRIPT_TOKENS) {
    throw new ProviderError(
      "answer-cut",
      `${subjectOf(endpoint)} writes at most 2,000 tokens, so the transcript was cut off. Give the model options: { chunking_strategy: auto }, or send shorter recordings.`,
    );
  }
  return { text: said.text, usage: { ...usage, seconds: usage.seconds ?? numberIn(said.duration) } };
}

export async function speak(
  server: MediaServer,
  { model, prompt, voice, instructions, format, options }: GenerateRequest,
  signal: AbortSignal,
): Promise<GenerateResult> {
  const { client, endpoint } = server;
  const { length } = [...prompt];
  if (isAtOpenAi(endpoint) && length > MOST_CHARACTERS)
    throw tooLarge(
      endpoint,
      `speaks at most 4,096 characters, and this text has ${length}. Send it in parts.`,
    );
  const body = bodyOf<OpenAI.Audio.SpeechCreateParams>(
    { voice: DEFAULT_VOICE, ...options },
    { model, input: prompt, voice, instructions, response_format: format },
  );
  const answer = await exchange(server, signal, (sending) => client.audio.speech.create(body, sending));
  const { bytes, contentType } = answer;
  if (/^text\/|json$/.test(contentType)) throw unexpected(answer, endpoint);
  const asked = getOwn(SPEECH_TYPES, body.response_format ?? "mp3") ?? "audio/mpeg";
  return { bytes, mediaType: contentType.startsWith("audio/") ? contentType : asked };
}
