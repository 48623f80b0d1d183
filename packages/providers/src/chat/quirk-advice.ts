import { ProviderError } from "@graph/runtime";
import type { Endpoint } from "../common/endpoint.ts";
import { complaintOf, requestError } from "../common/errors.ts";
import { NO_TOOLS_WHILE_REASONING } from "../common/settings-fallback.ts";

/** Refusals that no key of a node can mend, and the quirk that does. */
const MENDS: readonly [complaint: RegExp, quirk: string][] = [
  [/stream_options|include_usage/, "stream_options: false"],
  [/use .?max_completion_tokens/i, "max_tokens_field: max_completion_tokens"],
  [/chat_template_kwargs/, "thinking_field: reasoning_effort"],
  [/roles must alternate|unexpected role/i, "strict_turns: true"],
  [/with a length of 9/, "call_ids: nine"],
  [/missing a thought_signature/, "thought_signatures: true"],
  [/reasoning_content.*must be passed back/, "return_reasoning: always"],
  [/function_declarations.*parameters/, "tool_schemas: openapi"],
];

const USE_RESPONSES =
  'Leave out "thinking" and "effort", or give the model an entry under "models" with provider: openai, a base_url that ends in /openai/v1, and api_key_env.';

function adviceFor(complaint: string): string | undefined {
  if (NO_TOOLS_WHILE_REASONING.test(complaint)) return USE_RESPONSES;
  const quirk = MENDS.find(([words]) => words.test(complaint))?.[1];
  return quirk && `Give the model an entry under "models" with quirks: { ${quirk} }.`;
}

/** A refusal with the setting that mends it, or else what was thrown. */
export function withQuirkAdvice(thrown: unknown, endpoint: Endpoint): unknown {
  const advice = adviceFor(complaintOf(thrown) ?? "");
  if (!advice) return thrown;
  const { code, message } = requestError(thrown, endpoint);
  return new ProviderError(code, `${message} ${advice}`, { unbilled: true });
}
