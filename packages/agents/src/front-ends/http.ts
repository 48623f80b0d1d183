import { once } from "node:events";
import { checkConfig } from "@graph/runtime";
import { requireWhole } from "@graph/server/internal";
import { type ChatMessage, type ModelSource, openaiServer, type ReplyChunk } from "@graph/server/openai";
import { GraphError } from "@graph/spec/errors";
import { getOwn, type JsonObject } from "@graph/spec/json";
import { digest } from "../digest.ts";
import {
  ask,
  type ChatEvent,
  type ChatReply,
  converse,
  type LeaderStatus,
  type Step,
} from "../socket/client.ts";

interface Settings {
  bind_address: string;
  port: number;
  token?: string | false;
  token_env?: string;
  allowed_hosts: string[];
}

/** Room for a few photos. */
const MOST_BODY_BYTES = 32 * 2 ** 20;

/** Takes only inline data: given a path or a URL, the leader would read what the client may not. */
function mediaOf(part: ChatMessage["attachments"][number]): string {
  const { image_url: image, input_audio: audio } = part as {
    image_url?: { url?: unknown };
    input_audio?: { data?: unknown; format?: unknown };
  };
  const url = audio
    ? `data:audio/${audio.format === "mp3" ? "mpeg" : "wav"};base64,${audio.data}`
    : image?.url;
  if (typeof url === "string" && /^data:[^;,]+;base64,/.test(url)) return url;
  throw new GraphError("invalid-input", "An agent takes text, images as data: URLs, and input_audio.");
}

async function* chunksOf(
  events: AsyncGenerator<ChatEvent, ChatReply>,
  isLive: boolean,
): AsyncGenerator<ReplyChunk> {
  for (let sent = ""; ; ) {
    const { done, value } = await events.next();
    if (done) {
      if (isLive) requireWhole(sent, value.text, value.run);
      else yield { type: "text", text: value.text };
      const { inputTokens, outputTokens, isCut } = value;
      return yield { type: "usage", inputTokens, outputTokens, isCut };
    }
    if (!isLive || value.type !== "text") continue;
    sent += value.text;
    yield value;
  }
}

function agentModels(socket: string): ModelSource {
  const unavailable = (error: GraphError): never => {
    throw error.code === "no-leader" ? new GraphError("closed", error.message) : error;
  };
  return {
    list: async () =>
      (await ask<LeaderStatus>(socket, "Status").catch(unavailable)).agents.map(({ name }) => ({
        id: name,
        owner: "agentgraph",
      })),

    async reply({ model, messages, stream, user, signal }) {
      const steps = messages.flatMap(({ role, content, attachments }): Step[] =>
        role === "tool" ? [] : [{ role, content, media: attachments.map(mediaOf) }],
      );
      // Clients share no session, so a conversation is known by how it begins.
      const scope = `http ${digest(JSON.stringify([model, user, steps.slice(0, steps.findIndex(({ role }) => role === "user") + 1)]))}`;
      const events = converse<ChatReply>(socket, { Chat: { model, steps, scope } }, signal);
      const first = await events
        .next()
        .catch((error) => (error.code === "unknown-agent" ? undefined : unavailable(error)));
      return first && { id: (first.value as { run: string }).run, chunks: chunksOf(events, stream) };
    },
  };
}

function tokenOf({ token, token_env: variable }: Settings): string | false | undefined {
  if (token === false && variable !== undefined)
    throw new GraphError("invalid-config", 'api-http has both "token: false" and "token_env". Remove one.');
  const given = token ?? (variable && (getOwn(process.env, variable) ?? ""));
  if (given === "") throw new GraphError("invalid-config", `The token is empty. Set ${variable ?? "one"}.`);
  return given;
}

/** Serves a leader's agents as OpenAI models, by its `api-http` section. Ends when `signal` aborts. */
export default async function http(
  socket: string,
  log: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const text = { type: "string" };
  const settings = checkConfig<Settings>("api-http", await ask<JsonObject>(socket, { Section: "http" }), {
    enabled: { type: "boolean" },
    bind_address: { ...text, default: "127.0.0.1" },
    port: { type: "integer", minimum: 0, maximum: 65_535, default: 3000 },
    token: { type: ["string", "boolean"] },
    token_env: text,
    allowed_hosts: { type: "array", items: text, default: [] },
  });
  const { bind_address: host, port, allowed_hosts: allowedHosts } = settings;
  const site = openaiServer(agentModels(socket), {
    token: tokenOf(settings),
    allowedHosts,
    maxBodyBytes: MOST_BODY_BYTES,
    onWarning: log,
  });
  const { url, token, tokenFile } = await site.listen({ host, port });
  log(`Serving ${url}v1`);
  if (tokenFile) log(`Clients send the token in ${tokenFile} as their API key.`);
  else if (!token) log("It has no token, so every user and program on this machine can call it.");
  if (!signal.aborted) await once(signal, "abort");
  await site.close();
}
