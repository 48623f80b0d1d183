import type { Caller } from "../http/caller.ts";
import { asOpenai, failureOf } from "../http/errors.ts";
import { message } from "../http/sse.ts";
import type { Reply, ReplyChunk } from "./source.ts";

function usageOf({
  inputTokens = 0,
  outputTokens = 0,
}: Partial<Extract<ReplyChunk, { type: "usage" }>> = {}): object {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}

type MediaChunk = Extract<ReplyChunk, { type: "media" }>;

/** A message has room for one sound, in `audio`. `images` is no part of OpenAI's protocol, but other servers have it too. */
function filesOf(files: readonly MediaChunk[], content: string): object {
  // A graph that gives only files answers with their JSON, which nobody said.
  const transcript = files.some(({ media }) => content.includes(media.id)) ? "" : content;
  const ofKind = (kind: string): MediaChunk[] =>
    files.filter(({ media, data }) => data !== undefined && media.mediaType.startsWith(kind));
  const [sound] = ofKind("audio/");
  const images = ofKind("image/").map(({ media, data }) => ({
    type: "image_url",
    image_url: { url: `data:${media.mediaType};base64,${data}` },
  }));
  // No later request can refer to it by its id, so it has expired already.
  const audio = sound && {
    id: sound.media.id,
    data: sound.data,
    transcript,
    expires_at: Math.floor(Date.now() / 1000),
  };
  return { audio, images: images.length > 0 ? images : undefined, media: files.map(({ media }) => media) };
}

const headOf = ({ id }: Reply, model: string, object: string): { id: string; [key: string]: unknown } => ({
  id: `chatcmpl-${id}`,
  object,
  created: Math.floor(Date.now() / 1000),
  model,
});

export async function wholeCompletion(
  reply: Reply,
  model: string,
): Promise<{ id: string; choices: object[]; usage: object }> {
  let content = "";
  let [usage, reason] = [usageOf(), "stop"];
  const files: MediaChunk[] = [];
  for await (const chunk of reply.chunks) {
    if (chunk.type === "text") content += chunk.text;
    else if (chunk.type === "media") files.push(chunk);
    else if (chunk.type === "usage") [usage, reason] = [usageOf(chunk), chunk.isCut ? "length" : "stop"];
  }
  const choice = {
    index: 0,
    message: { role: "assistant", content, refusal: null, ...(files.length > 0 && filesOf(files, content)) },
    logprobs: null,
    finish_reason: reason,
  };
  return { ...headOf(reply, model, "chat.completion"), choices: [choice], usage };
}

export async function* streamedCompletion(
  reply: Reply,
  model: string,
  withUsage: boolean,
  { tenant }: Caller,
): AsyncGenerator<string, void> {
  const head = { ...headOf(reply, model, "chat.completion.chunk"), ...(withUsage && { usage: null }) };
  const delta = (fields: object, finish_reason: string | null = null): string =>
    message({ ...head, choices: [{ index: 0, delta: fields, logprobs: null, finish_reason }] });
  let [usage, reason] = [usageOf(), "stop"];
  let content = "";
  const files: MediaChunk[] = [];
  yield delta({ role: "assistant", content: "" });
  try {
    for await (const chunk of reply.chunks) {
      if (chunk.type === "text") content += chunk.text;
      if (chunk.type === "usage") [usage, reason] = [usageOf(chunk), chunk.isCut ? "length" : "stop"];
      else if (chunk.type === "media") files.push(chunk);
      else yield delta({ [chunk.type === "text" ? "content" : "reasoning_content"]: chunk.text });
    }
  } catch (error) {
    // The status has been sent. The clients throw on a chunk like this.
    yield message(asOpenai(failureOf(tenant?.explain(error) ?? error)).body);
    return;
  }
  if (files.length > 0) yield delta(filesOf(files, content));
  yield delta({}, reason);
  if (withUsage) yield message({ ...head, choices: [], usage });
  yield "data: [DONE]\n\n";
}
