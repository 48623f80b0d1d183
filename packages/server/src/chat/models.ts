import type { HostedRun, Plan } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { mediaIn } from "@graph/spec/plan";
import { validGraph } from "../folder/graph-files.ts";
import type { Caller } from "../http/caller.ts";
import { InlineFiles } from "../media/inline.ts";
import type { ChatRequest, ModelSource, Reply, ReplyChunk } from "../openai/source.ts";
import type { Parts } from "../parts.ts";
import { ownerOf, resultOf, startRun } from "../runs/start.ts";
import { AnswerFilter, requireWhole } from "./answer-filter.ts";
import { fileOf } from "./files.ts";
import { followOrFail } from "./follow.ts";
import { takesMedia } from "./media-fields.ts";
import { requireAnswer } from "./require-answer.ts";
import { type TextMessage, turnOf } from "./turn.ts";

function messagesOf({ messages }: ChatRequest, plan: Plan): TextMessage[] {
  const said = messages.flatMap(({ role, content, attachments }) => {
    const files = role === "user" ? attachments.map((part) => fileOf(part, takesMedia(plan))) : [];
    return role === "tool" || (content === "" && files.length === 0) ? [] : { role, content, files };
  });
  if (said.at(-1)?.role !== "user")
    throw new GraphError("invalid-input", "The last message must be a user's, with text or a file.");
  return said;
}

async function* chunksOf(
  parts: Parts,
  started: HostedRun,
  plan: Plan,
  request: ChatRequest,
): AsyncGenerator<ReplyChunk> {
  const { stream, signal } = request;
  const answerFilter = new AnswerFilter(plan);
  if (stream)
    for await (const { event } of followOrFail(parts.host, started.id, signal))
      yield* answerFilter.hear(event);
  const result = await resultOf(started, signal);
  const answer = requireAnswer(result);
  yield* answerFilter.finish(answer);
  requireWhole(answerFilter.sent, answer, started.id);
  const files = new InlineFiles(parts.runtime, request.namespace ?? request.metadata.namespace);
  for (const media of mediaIn(result.output)) {
    const file = /^(image|audio)\//.test(media.mediaType) ? await files.read(media) : undefined;
    yield { type: "media", media, data: file?.data };
  }
  yield { type: "usage", inputTokens: result.usage.inputTokens, outputTokens: result.usage.outputTokens };
}

/** Each valid graph that the caller may start, as a model. */
export function graphModels(parts: Parts, caller: Caller): ModelSource {
  const { offer } = parts;
  return {
    list: async () =>
      (await offer.rows(caller)).flatMap(({ id, valid, updatedAt }) =>
        valid ? { id, createdAt: updatedAt } : [],
      ),

    async reply(request): Promise<Reply | undefined> {
      const found = await offer.open(caller, request.model);
      if (!found) return undefined;
      const graph = validGraph(found);
      const { thread, namespace } = request.metadata;
      const { input, files } = turnOf(graph.plan, messagesOf(request, graph.plan));
      // These clients stop a reply by hanging up. A server that stops has let go of the run before it hangs up.
      const started = await startRun(parts, graph, input, {
        files,
        thread,
        ...ownerOf(caller, namespace),
        onBusy: "interrupt",
        signal: request.signal,
      });
      return { id: started.id, chunks: chunksOf(parts, started, graph.plan, request) };
    },
  };
}
