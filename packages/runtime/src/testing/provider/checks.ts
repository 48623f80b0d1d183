import { messageOf } from "@graph/spec/errors";
import type { Message, ModelChunk, ModelRequest, ProviderErrorOptions } from "../../extensions/provider.ts";
import { ensure, eventually, same } from "../assertions.ts";
import type { BackendReply, ProviderCase, ServedProvider } from "./types.ts";

export interface Heard {
  chunks: ModelChunk[];
  error?: unknown;
}

interface Trial {
  served: ServedProvider;
  stop: AbortController;
  patienceMs: number;
  ask(fields?: Partial<ModelRequest>): Promise<Heard>;
}

export interface Check {
  reply: BackendReply;
  needs?: ProviderCase["needs"];
  judge(trial: Trial): Promise<void>;
}

const TEXT = ' Two lines:\n\n"sunny", 晴れ ☀️ ';
const KEY = "conformance-key-0123456789";
const USAGE = { inputTokens: 120, cachedTokens: 100, outputTokens: 7 };
const CALLS = ["Oslo", "東京"].map((city) => ({ name: "weather", args: { city } }));
const WEATHER = {
  name: "weather",
  description: "marker-description",
  input: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};

const textOf = ({ chunks }: Heard): string =>
  chunks.map((chunk) => (chunk.type === "text" ? chunk.text : "")).join("");

function finishOf(heard: Heard): Extract<ModelChunk, { type: "finish" }> {
  ensure(!("error" in heard), `The stream threw: ${messageOf(heard.error)}`);
  const first = heard.chunks.find((chunk) => chunk.type === "finish");
  ensure(first && first === heard.chunks.at(-1), 'A stream must end with exactly one "finish".');
  return first;
}

async function expectSent({ served }: Trial, ...markers: string[]): Promise<void> {
  const sent = (await served.requests()).at(-1) ?? "";
  for (const marker of markers) ensure(sent.includes(marker), `The backend was not sent "${marker}".`);
}

async function refusalOf(trial: Trial): Promise<Error & ProviderErrorOptions> {
  const { error } = await trial.ask({ apiKey: KEY });
  ensure(error instanceof Error && error.message, "The stream must throw an Error with a message.");
  ensure(!error.message.includes(KEY), "The error's message holds the key.");
  same((await trial.served.requests()).length, 1, "The runtime owns retries, so the number of requests");
  return error;
}

export const checks: Record<string, Check> = {
  "has apiVersion 1, and a name that a graph can write": {
    reply: {},
    async judge({ served: { provider } }) {
      same(provider.apiVersion, 1, "apiVersion");
      ensure(/^[^/\s]+$/.test(provider.name ?? ""), "The name must have no slash and no space.");
    },
  },

  "yields the text as it is, also to calls that overlap": {
    reply: { text: TEXT },
    async judge({ ask }) {
      for (const heard of await Promise.all([ask(), ask()]))
        same([finishOf(heard).reason, textOf(heard)], ["stop", TEXT], "The reason and the text");
    },
  },

  "sends the system prompt, the whole conversation and the answer's schema": {
    reply: { text: "{}" },
    async judge(trial) {
      const messages = (["user", "assistant", "user"] as const).map((role, at) => ({
        role,
        content: `marker-turn-${at}`,
      }));
      const output = { type: "object", properties: { marker_field: { type: "string" } } };
      finishOf(await trial.ask({ system: "marker-system", messages, output }));
      await expectSent(trial, "marker-system", "marker_field", ...messages.map(({ content }) => content));
    },
  },

  "yields whole tool calls with distinct ids, and sends their results back": {
    reply: { toolCalls: CALLS },
    needs: "tools",
    async judge(trial) {
      const heard = await trial.ask({ tools: [WEATHER] });
      same(finishOf(heard).reason, "tool_calls", "The reason");
      await expectSent(trial, WEATHER.description);
      const toolCalls = heard.chunks.filter((chunk) => chunk.type === "tool_call");
      same(
        toolCalls.map(({ name, args }) => ({ name, args })),
        CALLS,
        "The calls",
      );
      same(new Set(toolCalls.flatMap(({ id }) => id || [])).size, CALLS.length, "The number of distinct ids");
      const results = toolCalls.map(
        ({ id, name }, at): Message => ({ role: "tool", callId: id, name, content: `marker-result-${at}` }),
      );
      const messages: Message[] = [
        { role: "user", content: "What is the weather?" },
        { role: "assistant", content: "", toolCalls },
        ...results,
      ];
      finishOf(await trial.ask({ tools: [WEATHER], messages }));
      await expectSent(trial, "Oslo", ...results.map(({ content }) => content));
    },
  },

  "reports usage, with cached tokens as part of the input": {
    reply: { text: "Hello.", usage: USAGE },
    needs: "usage",
    judge: async ({ ask }) => same(finishOf(await ask()).usage, USAGE, "The usage"),
  },

  "says that an answer ran out of tokens": {
    reply: { text: "It is", end: "length" },
    needs: "length",
    judge: async ({ ask }) => same(finishOf(await ask()).reason, "length", "The reason"),
  },

  "does not pass a broken answer off as whole": {
    reply: { text: "It is", end: "cut" },
    async judge({ ask }) {
      const finish = (await ask()).chunks.find((chunk) => chunk.type === "finish");
      ensure(!finish || finish.reason === "error", `A broken answer finished with "${finish?.reason}".`);
    },
  },

  "marks a rate limit as retryable, and does not retry": {
    reply: { status: 429 },
    needs: "statuses",
    async judge(trial) {
      const { retryable, retryAfterMs } = await refusalOf(trial);
      same({ retryable, retryAfterMs }, { retryable: true, retryAfterMs: 2000 }, "The error");
    },
  },

  "does not mark a refused key as retryable, or show it": {
    reply: { status: 401 },
    needs: "statuses",
    judge: async (trial) => ensure(!(await refusalOf(trial)).retryable, "The error is marked retryable."),
  },

  "ends the stream when its signal aborts": {
    reply: { text: "It is", end: "hang" },
    async judge({ ask, served, stop, patienceMs }) {
      let heard: Heard | undefined;
      ask().then((outcome) => (heard = outcome));
      await eventually(async () => (await served.requests()).length > 0, patienceMs, "The request");
      stop.abort();
      await eventually(() => heard !== undefined, patienceMs, "The end of a stopped stream");
      ensure(!heard?.chunks.some(({ type }) => type === "finish"), 'A stopped stream yielded "finish".');
    },
  },

  "embeds texts in order, if it has embeddings": {
    reply: {},
    async judge({ served: { provider, connection }, stop: { signal } }) {
      const request = { model: "test-model", ...connection, texts: ["a", "bbb", "cc"] };
      if (provider.embed)
        same((await provider.embed(request, { signal })).vectors, [[1], [3], [2]], "The vectors");
    },
  },
};
