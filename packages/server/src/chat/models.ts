import type { Plan, RunEvent } from "@graph/runtime";
import { GraphError } from "@graph/spec/plan";
import { validGraph } from "../folder/library.ts";
import type { ChatRequest, ModelSource, Reply, ReplyChunk } from "../openai/source.ts";
import type { Parts } from "../parts.ts";
import type { Begun } from "../runs/calls.ts";
import { startRun } from "../runs/start.ts";
import { speakersOf } from "./speakers.ts";
import { inputOf, requireAnswer, type Said } from "./turn.ts";

function saidIn({ messages }: ChatRequest): Said[] {
  if (messages.some(({ attachments }) => attachments.length > 0))
    throw new GraphError(
      "invalid-input",
      "A graph takes only text in a chat. Give it files as input to POST /api/runs.",
    );
  const said = messages.filter(
    (each): each is typeof each & Said => each.role !== "tool" && each.content !== "",
  );
  if (said.at(-1)?.role !== "user")
    throw new GraphError("invalid-input", "The last message must be a user's, with text.");
  return said;
}

/** Sorts a run's tokens into the answer and the work that leads to it. */
class Transcriber {
  readonly #speakers: Set<string>;
  /** The visit that has the floor, and what it has said in its current reply. */
  #speaker: number | undefined;
  #said = "";
  #hasSpoken = false;
  #thinker: number | undefined;

  constructor(plan: Plan) {
    this.#speakers = new Set(speakersOf(plan));
  }

  hear(event: RunEvent): ReplyChunk[] {
    if (!("task" in event)) return [];
    if (event.event === "model_call" && event.task === this.#speaker) this.#said = "";
    if (event.event !== "token" || event.text === "") return [];
    if (event.kind === "text" && this.#speakers.has(event.node)) this.#speaker ??= event.task;
    if (event.kind === "text" && event.task === this.#speaker) return [this.#say(event.text)];
    const isNew = this.#thinker !== undefined && this.#thinker !== event.task;
    this.#thinker = event.task;
    return [{ type: "reasoning", text: (isNew ? "\n\n" : "") + event.text }];
  }

  /** What is still to be sent of the answer. */
  finish(answer: string): ReplyChunk[] {
    if (answer.trim() === this.#said.trim()) return [];
    if (!answer.startsWith(this.#said)) this.#said = "";
    return [this.#say(answer.slice(this.#said.length))];
  }

  #say(text: string): ReplyChunk {
    const gap = this.#hasSpoken && this.#said === "" ? "\n\n" : "";
    this.#hasSpoken = true;
    this.#said += text;
    return { type: "text", text: gap + text };
  }
}

async function* chunksOf(
  parts: Parts,
  begun: Begun,
  plan: Plan,
  request: ChatRequest,
): AsyncGenerator<ReplyChunk> {
  const { stream, signal } = request;
  const transcriber = new Transcriber(plan);
  if (stream)
    for await (const batch of parts.feed.read(begun.id, { signal }))
      yield* batch.flatMap(({ event }) => transcriber.hear(event));
  const result = (await parts.calls.rested(begun, signal)) ?? (await parts.runtime.get(begun.id));
  yield* transcriber.finish(requireAnswer(result));
  yield { type: "usage", inputTokens: result.usage.inputTokens, outputTokens: result.usage.outputTokens };
}

/** Each valid graph in the folder, as a model. */
export function graphModels(parts: Parts): ModelSource {
  const { library } = parts;
  return {
    list: async () =>
      (await library.rows()).flatMap(({ id, valid, updatedAt }) =>
        valid ? { id, createdAt: updatedAt } : [],
      ),

    async reply(request): Promise<Reply | undefined> {
      const found = await library.byId(request.model);
      if (!found) return undefined;
      const graph = validGraph(found);
      const { thread, namespace } = request.metadata;
      const input = inputOf(graph.plan, saidIn(request));
      // These clients stop a reply by hanging up. A server that stops has let go of the run before it hangs up.
      const begun = await startRun(parts, graph, input, { thread, namespace, signal: request.signal });
      return { id: begun.id, chunks: chunksOf(parts, begun, graph.plan, request) };
    },
  };
}
