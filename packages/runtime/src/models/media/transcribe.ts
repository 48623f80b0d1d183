import { describeValue, GraphError } from "@graph/spec/errors";
import { type Json, toText } from "@graph/spec/json";
import {
  compileText,
  compileValue,
  isMedia,
  type Media,
  PLACEHOLDER_MEDIA,
  type TranscribeNode,
} from "@graph/spec/plan";
import type { MediaBytes, TranscribeRequest } from "../../extensions/provider.ts";
import type { Job, Work } from "../../jobs/job.ts";
import { firstReply, sendCall } from "../call.ts";
import type { Exchange } from "../exchange.ts";
import { prepareNamedModels } from "../prompting.ts";
import { textOf } from "../transcript.ts";
import { ask, failureOf, finishOf, type MediaTarget, mediaTarget, methodOf, play, reserve } from "./call.ts";
import { secondsOf } from "./length/seconds.ts";

const UNMEASURED =
  "which is billed by the second, since the length of this recording cannot be told. Send WAV, MP3, AAC, FLAC, Ogg, MP4 or WebM.";
/** An encoder adds a little to each end of what it is given. */
const PADDING_SECONDS = 0.25;

interface Recording {
  media: Media;
  audio: MediaBytes;
  /** Never less than it plays for. Infinity if that cannot be told. */
  seconds: number;
}

export function prepare(node: TranscribeNode): Work {
  const models = prepareNamedModels(node);
  const audio = compileValue(node.audio);
  const [language, prompt] = [compileText(node.language ?? ""), compileText(node.prompt ?? "")];

  return async (job) => {
    const { visit, services } = job;
    const replied = visit.records.all().find((record) => record.event === "model_reply");
    if (replied) return textOf(replied.parts);
    const recording = await read(job, audio(visit), node);
    const hints = services.environment.hide({
      language: language(visit) || undefined,
      prompt: prompt(visit) || undefined,
    });
    if (hints.prompt && !visit.records.get("prompt", "0"))
      await job.record({ event: "prompt", call: "0", text: hints.prompt });
    const reply = await firstReply(job, "1", models(job), async (call, model, hasFallback) => {
      const target = await mediaTarget(job, model);
      return sendCall(job, call, target, hasFallback, async () => exchangeOf(job, target, recording, hints));
    });
    return textOf(reply.parts);
  };
}

async function read(job: Job, given: Json, { maxSeconds }: TranscribeNode): Promise<Recording> {
  const isMocked = job.services.mocksModelOf(job.visit);
  if (!isMedia(given)) {
    const advice = given === null ? ' If there may be none, give the node a "when".' : "";
    throw new GraphError("invalid-media", `"audio" must give media, not ${describeValue(given)}.${advice}`);
  }
  const file = await job.media.get(given).catch((error: unknown) => {
    if (!isMocked || !GraphError.is(error) || error.code !== "unknown-media") throw error;
  });
  // A placeholder, or a value that a script made up, stands for a short recording.
  if (!file || (isMocked && given.id === PLACEHOLDER_MEDIA.id))
    return { media: given, audio: { bytes: new Uint8Array(), mediaType: "audio/wav" }, seconds: 1 };
  // The stored type, since a value can be written by hand.
  if (!/^(audio|video)\/|^application\/(ogg|octet-stream)$/.test(file.type) || file.size === 0) {
    const is = file.size === 0 ? "empty" : file.type;
    throw new GraphError("invalid-media", `"${given.name}" is ${is}, so it has no sound to transcribe.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  // A test that is made from a run has blank bytes in place of its files.
  const seconds = isMocked && bytes.every((byte) => byte === 0) ? 1 : secondsOf(bytes);
  if (maxSeconds !== undefined && seconds > maxSeconds + PADDING_SECONDS) {
    const lasts =
      seconds === Infinity ? "has a length that cannot be told" : `lasts ${seconds.toFixed(1)} seconds`;
    throw new GraphError("too-large", `"${given.name}" ${lasts}, and max_seconds is ${maxSeconds}.`);
  }
  return { media: given, audio: { bytes, mediaType: file.type }, seconds };
}

function exchangeOf(
  job: Job,
  target: MediaTarget,
  { media, audio, seconds }: Recording,
  hints: Pick<TranscribeRequest, "language" | "prompt">,
): Exchange {
  const transcribe = methodOf(target, "transcribe");
  const request = { ...target.connection, ...hints };
  // Vendors bill each second that has begun.
  const measured = { seconds: Math.ceil(seconds) };
  // An evaluation tells requests apart by this, and the id stands for the bytes.
  const described = { ...request, audio: media.id };
  return {
    prepared: { request: described, ...reserve(job, target, measured, UNMEASURED) },
    failureOf,
    async ask(_opened, _share, scripted) {
      try {
        const result = transcribe
          ? await ask(job, (call) => transcribe({ ...request, audio }, call))
          : { text: toText((await play(job, scripted)) ?? `(${job.visit.path})`), usage: undefined };
        if (typeof result?.text !== "string") {
          const problem = `The provider of "${target.name}" gave no "text" for the recording.`;
          return { began: true, parts: [], finish: finishOf(target, measured, result?.usage, problem) };
        }
        const parts = [{ type: "text" as const, text: result.text.trim() }];
        return { began: true, parts, finish: finishOf(target, measured, result.usage) };
      } catch (error) {
        return { began: false, parts: [], error };
      }
    },
  };
}
