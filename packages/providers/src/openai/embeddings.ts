import { type EmbedRequest, type EmbedResult, ProviderError } from "@graph/runtime";
import type OpenAI from "openai";
import { withOptions } from "../common/content.ts";
import type { Endpoint } from "../common/endpoint.ts";
import { asBilled, requestError, responseError, subjectOf } from "../common/errors.ts";
import { followSignal } from "../common/signal.ts";

export const OPENAI_BATCH_SIZE = 2048;
/** OpenAI's cap is 300,000 tokens, and a token is never less than a byte. */
const BATCH_BYTES = 300_000;

export interface EmbeddingServer {
  client: OpenAI;
  endpoint: Endpoint;
  batchSize: number;
}

export async function embed(
  server: EmbeddingServer,
  request: EmbedRequest,
  signal: AbortSignal,
): Promise<EmbedResult> {
  const vectors: number[][] = [];
  let inputTokens: number | undefined = 0;
  for (const texts of batches(request.texts, server.batchSize)) {
    try {
      const batch = await embedBatch(server, { ...request, texts }, signal);
      vectors.push(...batch.vectors);
      if (batch.inputTokens === undefined) inputTokens = undefined;
      else if (inputTokens !== undefined) inputTokens += batch.inputTokens;
    } catch (error) {
      throw error instanceof ProviderError && vectors.length > 0
        ? asBilled(error, { vectors, inputTokens })
        : error;
    }
  }
  return { vectors, inputTokens };
}

function* batches(texts: readonly string[], size: number): Generator<string[]> {
  const encoder = new TextEncoder();
  let batch: string[] = [];
  let bytes = 0;
  for (const given of texts) {
    // An empty string is refused, and leaving it out would shift every vector after it.
    const text = given || " ";
    const length = encoder.encode(text).length;
    if (batch.length > 0 && (batch.length >= size || bytes + length > BATCH_BYTES)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(text);
    bytes += length;
  }
  if (batch.length > 0) yield batch;
}

async function embedBatch(
  { client, endpoint }: EmbeddingServer,
  { model, texts, options }: EmbedRequest,
  signal: AbortSignal,
): Promise<EmbedResult> {
  // Left to itself the SDK asks for base64, and misreads the numbers of a server that ignores that.
  const body = withOptions({ model, input: [...texts], encoding_format: "float" as const }, options);
  const request = followSignal(signal);
  let response: Response | undefined;
  let answer: Partial<OpenAI.CreateEmbeddingResponse> | null;
  try {
    response = await client.embeddings.create(body, { signal: request.signal }).asResponse();
    answer = (await response.json()) as typeof answer;
  } catch (thrown) {
    signal.throwIfAborted();
    throw response ? responseError(thrown, endpoint, false) : requestError(thrown, endpoint);
  } finally {
    request.release();
  }
  const data = Array.isArray(answer?.data) ? answer.data : [];
  const byIndex = new Map(data.map((item, position) => [item.index ?? position, item.embedding]));
  const vectors = texts.map((_, index) => byIndex.get(index));
  if (!vectors.every((vector) => Array.isArray(vector))) {
    const message = `${subjectOf(endpoint)} did not return one vector per text. Check that it is an embedding model.`;
    throw new ProviderError("bad-response", message);
  }
  return { vectors, inputTokens: answer?.usage?.prompt_tokens };
}
