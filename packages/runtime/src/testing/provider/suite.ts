import { freezeJson } from "@graph/spec/json";
import type { ModelChunk, ModelRequest } from "../../extensions/provider.ts";
import { type Check, checks, type Heard } from "./checks.ts";
import type { ProviderCase, ServedProvider } from "./types.ts";

async function hear(
  { provider, connection }: ServedProvider,
  fields: Partial<ModelRequest>,
  signal: AbortSignal,
): Promise<Heard> {
  const messages = [{ role: "user", content: "What is the weather?" }];
  const plain = { model: "test-model", messages, tools: [], maxTokens: 2000, ...connection, ...fields };
  // Frozen, as the values of a run are.
  const request = freezeJson(structuredClone(plain), "The request") as unknown as ModelRequest;
  const chunks: ModelChunk[] = [];
  try {
    for await (const chunk of provider.stream(request, { signal })) chunks.push(chunk);
    return { chunks };
  } catch (error) {
    return { chunks, error };
  }
}

function caseOf(name: string, { reply, needs, judge }: Check): ProviderCase {
  return {
    name,
    ...(needs && { needs }),
    async run(serve, { patienceMs = 5000 } = {}) {
      const served = await serve(structuredClone(reply));
      const stop = new AbortController();
      try {
        await judge({ served, stop, patienceMs, ask: (fields = {}) => hear(served, fields, stop.signal) });
      } finally {
        stop.abort();
        await served.close?.();
      }
    },
  };
}

/** What every `Provider` must do. It needs no test runner, and works under any. */
export const providerCases: readonly ProviderCase[] = Object.entries(checks).map(([name, check]) =>
  caseOf(name, check),
);
