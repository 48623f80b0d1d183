import { type GenerateRequest, type GenerateResult, ProviderError } from "@graph/runtime";
import { isObject, toText } from "@graph/spec/json";
import type OpenAI from "openai";
import type { Endpoint } from "../common/endpoint.ts";
import { subjectOf } from "../common/errors.ts";
import { quote } from "../common/quote.ts";
import { bodyOf, exchange, type MediaServer, objectOf, unexpected } from "./exchange.ts";

const ENDED: readonly unknown[] = ["failed", "cancelled", "expired"];

/** Starts a job, or looks at one and downloads its video if that is ready. */
export async function film(
  server: MediaServer,
  request: GenerateRequest,
  signal: AbortSignal,
): Promise<GenerateResult> {
  if (request.job === undefined) return start(server, request, signal);
  try {
    return await look(server, request.job, signal);
  } catch (error) {
    if (!(error instanceof ProviderError) || error.code !== "model-not-found") throw error;
    throw failed(server.endpoint, "The server no longer has it.");
  }
}

async function start(
  server: MediaServer,
  { model, prompt, size, seconds, options }: GenerateRequest,
  signal: AbortSignal,
): Promise<GenerateResult> {
  const body = bodyOf<OpenAI.VideoCreateParams>(options, {
    model,
    prompt,
    size,
    seconds: seconds?.toString(),
  });
  const answer = await exchange(server, signal, (sending) => server.client.videos.create(body, sending));
  const video = objectOf(answer, server.endpoint);
  if (typeof video.id !== "string") throw unexpected(answer, server.endpoint);
  return { job: video.id, usage: { seconds: Number(video.seconds) || undefined } };
}

async function look(server: MediaServer, job: string, signal: AbortSignal): Promise<GenerateResult> {
  const { client, endpoint } = server;
  const standing = await exchange(server, signal, (sending) => client.videos.retrieve(job, sending));
  const { status, error } = objectOf(standing, endpoint);
  if (typeof status !== "string") throw unexpected(standing, endpoint);
  if (ENDED.includes(status))
    throw failed(
      endpoint,
      quote(toText((isObject(error) ? error.message : error) ?? status), endpoint.secrets),
    );
  if (status !== "completed") return { job };

  const answer = await exchange(server, signal, (sending) => client.videos.downloadContent(job, {}, sending));
  const { bytes, contentType } = answer;
  if (/^text\/|json$/.test(contentType)) throw unexpected(answer, endpoint);
  return { bytes, mediaType: contentType.startsWith("video/") ? contentType : "video/mp4" };
}

const failed = (endpoint: Endpoint, why: string): ProviderError =>
  new ProviderError("generation-failed", `${subjectOf(endpoint)} could not make the video. ${why}`);
