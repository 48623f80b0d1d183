import type { HostedRun, Plan } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { validGraph } from "../folder/library.ts";
import type { ChatRequest, ModelSource, Reply, ReplyChunk } from "../openai/source.ts";
import type { Parts } from "../parts.ts";
import { resultOf, startRun } from "../runs/start.ts";
import { requireWhole, Transcriber } from "./transcriber.ts";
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

async function* chunksOf(
  parts: Parts,
  started: HostedRun,
  plan: Plan,
  request: ChatRequest,
): AsyncGenerator<ReplyChunk> {
  const { stream, signal } = request;
  const transcriber = new Transcriber(plan);
  if (stream)
    for await (const { event } of parts.host.follow(started.id, { signal })) yield* transcriber.hear(event);
  const result = await resultOf(started, signal);
  const answer = requireAnswer(result);
  yield* transcriber.finish(answer);
  requireWhole(transcriber.sent, answer, started.id);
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
      const started = await startRun(parts, graph, input, { thread, namespace, signal: request.signal });
      return { id: started.id, chunks: chunksOf(parts, started, graph.plan, request) };
    },
  };
}
