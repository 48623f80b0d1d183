import { GraphError } from "@graph/spec/errors";
import { compileText, type GenerateNode, isMedia, type Media } from "@graph/spec/plan";
import type { ModelReplyEvent } from "../../events.ts";
import type { GenerateRequest, GenerateResult } from "../../extensions/provider.ts";
import type { Job, Work } from "../../jobs/job.ts";
import { firstReply, sendCall } from "../call.ts";
import type { Exchange } from "../exchange.ts";
import { prepareNamedModels } from "../prompting.ts";
import type { Received } from "../stream.ts";
import { ask, failureOf, finishOf, type MediaTarget, mediaTarget, methodOf, play, reserve } from "./call.ts";
import { nameFor, problemWith, store } from "./files.ts";
import { awaitJob, isLost } from "./jobs.ts";
import { secondsOf } from "./length/seconds.ts";

/** What the node asks for, whichever model it asks. */
type Wish = Pick<
  GenerateRequest,
  "make" | "prompt" | "voice" | "instructions" | "format" | "size" | "quality" | "seconds"
>;

interface Order {
  wish: Wish;
  /** Of the file. */
  name: string;
}

/** In an evaluation, the job that a visit's next attempt waits for. Its run is never resumed. */
const unfinished = new WeakMap<Job["visit"], { model: string; result: GenerateResult }>();

/** The step that says that a turn's job has failed, so that the next attempt may pay for another. */
const lostStep = (turn: number): string => `${turn}/lost`;

export function prepare(node: GenerateNode): Work {
  const { make, format, size, quality, seconds } = node;
  const models = prepareNamedModels(node);
  const prompt = compileText(node.prompt);
  const name = compileText(node.name ?? "");
  const [voice, instructions] = [compileText(node.voice ?? ""), compileText(node.instructions ?? "")];

  return async (job) => {
    const { visit, services } = job;
    const wish = services.environment.hide({
      make,
      prompt: prompt(visit),
      voice: voice(visit) || undefined,
      instructions: instructions(visit) || undefined,
      format,
      size,
      quality,
      seconds,
    });
    checkPrompt(wish.prompt, node);
    if (!visit.records.get("prompt", "0"))
      await job.record({ event: "prompt", call: "0", text: wish.prompt });
    return obtain(job, models(job), { wish, name: services.environment.hide(name(visit)) || node.id });
  };
}

function checkPrompt(prompt: string, { maxChars = Infinity }: GenerateNode): void {
  if (prompt.trim() === "")
    throw new GraphError("empty-prompt", 'The prompt is empty. If it may be, give the node a "when".');
  if (prompt.length > maxChars && charactersIn(prompt) > maxChars)
    throw new GraphError(
      "too-large",
      `The prompt has ${charactersIn(prompt)} characters, and max_chars is ${maxChars}.`,
    );
}

function charactersIn(text: string): number {
  let count = 0;
  for (const _ of text) count++;
  return count;
}

/** A job that has been paid for is waited for by every attempt. Only once it has failed is another started. */
async function obtain(job: Job, models: (string | undefined)[], order: Order): Promise<Media> {
  const { records } = job.visit;
  let turn = 1;
  while (records.get("step", lostStep(turn))) turn++;
  const reply = await firstReply(job, String(turn), models, async (call, model, hasFallback) => {
    const target = await mediaTarget(job, model);
    return sendCall(job, call, target, hasFallback, async () => exchangeOf(job, target, order));
  });
  if (reply.made) return reply.made;
  try {
    return await collect(job, reply, order);
  } catch (error) {
    if (!job.isLive || !isLost(error)) throw error;
    await job.record({ event: "step", call: lostStep(turn) });
    const others = models.slice(Number(reply.call.split("~")[1] ?? 0) + 1);
    if (others.length === 0) throw error;
    return obtain(job, others, order);
  }
}

async function collect(job: Job, reply: ModelReplyEvent, { wish, name }: Order): Promise<Media> {
  const step = `${reply.call}/file`;
  const collected = job.visit.records.get("step", step)?.value;
  if (isMedia(collected)) return collected;
  const target = await mediaTarget(job, reply.model);
  const file = await awaitJob(job, target, { ...requestOf(target, wish), job: reply.job });
  const problem = problemWith(file, wish.make, target.name);
  if (problem) throw new GraphError("bad-response", problem);
  const media = await store(job, file, name);
  await job.record({ event: "step", call: step, value: media });
  return media;
}

const requestOf = ({ connection, most }: MediaTarget, wish: Wish): GenerateRequest => ({
  ...connection,
  ...wish,
  ...(wish.make === "video" && { seconds: most.seconds }),
});

function exchangeOf(job: Job, target: MediaTarget, { wish, name }: Order): Exchange {
  const generate = methodOf(target, "generate");
  const request = requestOf(target, wish);
  const { make, prompt, seconds } = request;
  const known = { speech: { characters: charactersIn(prompt) }, image: { images: 1 }, video: { seconds } }[
    make
  ];
  let scriptedMedia: Media | undefined;

  async function receive(result: GenerateResult): Promise<Received> {
    const usage = result?.usage;
    if (result && "job" in result && typeof result.job === "string") {
      if (!job.services.extensions.broker)
        return { began: true, parts: [], job: result.job, finish: finishOf(target, known, usage) };
      // An evaluation's cache needs the file, so the call lasts until that has come.
      unfinished.set(job.visit, { model: target.name, result });
      const file = await awaitJob(job, target, { ...request, job: result.job }).catch((error: unknown) => {
        if (isLost(error)) unfinished.delete(job.visit);
        throw error;
      });
      return receive({ ...file, usage });
    }
    const problem = problemWith(result, make, target.name);
    if (problem || "job" in result)
      return { began: true, parts: [], finish: finishOf(target, known, usage, problem) };
    const { bytes, mediaType } = result;
    const measured =
      make === "speech" && target.rates?.seconds ? { ...known, seconds: secondsOf(bytes) } : known;
    return { began: true, parts: [], file: { bytes, mediaType }, finish: finishOf(target, measured, usage) };
  }

  return {
    prepared: { request, ...reserve(job, target, known) },
    failureOf,
    async ask(_opened, _share, scripted) {
      let isTaken = false;
      try {
        let result: GenerateResult;
        const begun = unfinished.get(job.visit);
        if (begun?.model === target.name) result = begun.result;
        else if (generate) result = await ask(job, (call) => generate(request, call));
        else {
          const value = await play(job, scripted);
          scriptedMedia = isMedia(value) ? { ...value, name: nameFor(value.mediaType, name) } : undefined;
          result = await (await import("./mock-files.ts")).mockFile(request, value);
        }
        isTaken = true;
        return await receive(result);
      } catch (error) {
        // A request for a video that was lost may have started one, so it is not sent again unasked.
        const isLostVideo = make === "video" && Object(error).unbilled === false;
        return { began: isTaken || isLostVideo, parts: [], error };
      }
    },
    async keep({ file, job: id }) {
      if (file) return { made: scriptedMedia ?? (await store(job, file, name)) };
      return id === undefined ? {} : { job: id };
    },
  };
}
