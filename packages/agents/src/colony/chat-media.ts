import { messageOf } from "@graph/spec/errors";
import type { Media } from "@graph/spec/plan";
import { BadInput, type MediaCall, type MediaModel } from "../models/media-model.ts";
import { sentencesOf } from "../speech/sentences.ts";
import type { Mind } from "../turns/mind.ts";

/** OpenAI speaks at most 4,096 characters in one request. */
const MOST_CHARACTERS = 4000;

function partsOf(text: string): string[] {
  const parts: string[] = [];
  for (const sentence of sentencesOf(text)) {
    const joined = `${parts.at(-1)}\n${sentence}`;
    if (parts.length > 0 && joined.length <= MOST_CHARACTERS) parts[parts.length - 1] = joined;
    else parts.push(sentence);
  }
  return parts;
}

/** Not every server has every format. */
function speak(model: MediaModel, call: MediaCall, format: string | undefined): Promise<File> {
  if (format === undefined) return model.make(call);
  return model
    .make({ ...call, key: `${format} ${call.key}`, settings: { format } })
    .catch((error) => (error instanceof BadInput ? model.make(call) : Promise.reject(error)));
}

/** The files of a chat's answer. Its text stands even if they fail, which `problem` then says. */
export async function mediaOfReply(
  { mediaModels, runs, log }: Mind,
  { text, media }: { text: string; media: readonly Media[] },
  { format, ...call }: { run: string; namespace: string; signal: AbortSignal; format: string | undefined },
): Promise<{ files: File[]; problem?: string }> {
  const { run, namespace, signal } = call;
  const files: File[] = [];
  const lost: string[] = [];
  const attempt = (what: string, work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error) => {
      signal.throwIfAborted();
      log(`A chat's answer has no ${what}. ${messageOf(error)}`);
      lost.push(what);
    });
  const { speak: voice, draw } = mediaModels;
  for (const each of media) files.push(await runs.runtime.media.get(each, { namespace }));
  if (voice)
    await attempt("speech", async () => {
      for (const [at, part] of partsOf(text).entries())
        files.push(
          await speak(voice, { key: `${run} ${at}`, input: { text: part }, namespace, signal }, format),
        );
    });
  if (draw && text.trim() !== "")
    await attempt("picture", async () =>
      files.push(await draw.make({ key: run, input: { text }, namespace, signal })),
    );
  const problem = `The ${lost.join(" and the ")} could not be made. The leader's log says why.`;
  return { files, ...(lost.length > 0 && { problem }) };
}
