import { GraphError } from "@graph/spec/errors";
import { isObject, type Json, markLongNumbers, markRoundedNumbers, toJson } from "@graph/spec/json";
import type {
  MediaBytes,
  ModelChunk,
  ModelRequest,
  Provider,
  ReplyPart,
  TokenUsage,
} from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { namesOf } from "../jobs/run-names.ts";
import { checkedUsage } from "./checked-usage.ts";
import { TokenRelay } from "./outgoing.ts";
import { unlessSilent } from "./silence.ts";

export type Finish = ModelChunk & { type: "finish" };

/** What came of one request. It has `finish`, or else `error`. */
export interface Received {
  parts: ReplyPart[];
  /** Whether any of an answer arrived. */
  began: boolean;
  finish?: Finish;
  /** The usage of a vendor that counted the input and none of the output. `finish` then has none. */
  inputUsage?: TokenUsage;
  error?: unknown;
  /** What a model has generated, or the id of the job that will. */
  file?: MediaBytes;
  job?: string;
}

/** Far above any model's longest answer: it only stops a server that never does. */
const MAX_ANSWER_CHARACTERS = 16_000_000;
const MAX_PARTS = 10_000;

export async function receive(
  job: Job,
  provider: Provider,
  request: ModelRequest,
  isAside: boolean = false,
): Promise<Received> {
  const { services, visit, signal } = job;
  const received: Received = { parts: [], began: false };
  const read = (signal: AbortSignal, heard?: () => void): Promise<Finish> =>
    readInto(
      received,
      job,
      isAside ? undefined : new TokenRelay(job),
      provider.name,
      provider.stream(request, { signal, run: namesOf(services) }),
      signal,
      heard,
    );
  const hasOwnLimit = services.mocksModelOf(visit) || visit.node.plan.timeout !== undefined;
  try {
    const advice = ' If it needs longer, give the node a "timeout".';
    const finish = await (hasOwnLimit ? read(signal) : unlessSilent(services.clock, signal, read, advice));
    return { ...received, finish };
  } catch (error) {
    return { ...received, error };
  }
}

async function readInto(
  received: Received,
  job: Job,
  tokens: TokenRelay | undefined,
  providerName: string,
  chunks: AsyncIterable<ModelChunk>,
  signal: AbortSignal,
  heard?: () => void,
): Promise<Finish> {
  const { parts } = received;
  let characters = 0;
  try {
    for await (const chunk of chunks) {
      if (!job.isLive || signal.aborted) break;
      received.began = true;
      heard?.();
      if (chunk.type === "finish") {
        const usage = checkedUsage(chunk.usage);
        if (usage?.outputTokens !== 0 || characters + parts.length === 0) return { ...chunk, usage };
        received.inputUsage = usage;
        return { ...chunk, usage: undefined };
      }
      if (parts.length >= MAX_PARTS)
        throw new GraphError("too-large", "The answer went past 10,000 tool calls and other parts.");
      if (chunk.type === "tool_call") {
        const { id, name, args } = chunk;
        parts.push({ type: "tool_call", id, name, args: argumentsOf(args) });
      } else if (chunk.type === "opaque")
        parts.push({ type: "opaque", data: toJson(chunk.data, "An opaque block") });
      else if (chunk.type === "retract")
        parts.splice(0, Infinity, ...parts.filter(({ type }) => type !== "text"));
      else if ((chunk.type === "text" || chunk.type === "reasoning") && typeof chunk.text === "string") {
        characters += chunk.text.length;
        if (characters > MAX_ANSWER_CHARACTERS)
          throw new GraphError("too-large", "The answer went past 16 million characters.");
        if (chunk.text !== "") tokens?.add(chunk.type, chunk.text);
        if (chunk.type === "text") appendText(parts, chunk.text);
      } else {
        const advice =
          'A chunk is like { type: "text", text }; the types are text, reasoning, retract, tool_call, opaque and finish.';
        throw new GraphError(
          "invalid-provider",
          `The provider "${providerName}" yielded ${JSON.stringify(chunk)}. ${advice}`,
        );
      }
    }
    received.began = true;
    throw new GraphError("stream-cut", "The answer ended before it was complete.");
  } finally {
    tokens?.flush();
  }
}

/** A number that has lost digits, or would, becomes a mark: the call is refused, and no rounded id enters the history. */
function argumentsOf(given: Json | undefined): Json {
  if (typeof given !== "string")
    return toJson(markRoundedNumbers(toJson(given ?? {}, "A tool call")), "A tool call");
  try {
    const args: Json = JSON.parse(markLongNumbers(given));
    return isObject(args) ? toJson(args, "A tool call") : given;
  } catch {
    return given;
  }
}

function appendText(parts: ReplyPart[], text: string): void {
  const last = parts.at(-1);
  if (last?.type === "text") last.text += text;
  else if (text !== "") parts.push({ type: "text", text });
}
