import { chat } from "../chat.ts";
import { must, onlyKeys, type Protocol, usageOf, type Wire } from "../protocol.ts";
import { callChunks, checkBasics, lastChunk, repliesIn, textChunks } from "./shared.ts";

const SAFE = { hate: { filtered: false, severity: "safe" } };
const ANNOTATION = {
  id: "",
  choices: [{ index: 0, finish_reason: null, content_filter_results: SAFE }],
  usage: null,
};

function checkArrays(schema: Wire): void {
  if (typeof schema !== "object" || schema === null) return;
  must(![schema.type].flat().includes("array") || schema.items, "array schema missing items");
  for (const child of Object.values(schema)) checkArrays(child);
}

/**
 * Azure OpenAI, with a reasoning model behind the asynchronous filter. The chunks are from Microsoft's page "Content
 * streaming", the addresses and headers from the OpenAI SDK's Azure client and guide, and the rest is as at OpenAI.
 * That gpt-5.6 cannot reason and call tools is from its refusals as users have published them.
 */
export const azure: Protocol = {
  ...chat,

  check(body, { path, headers }) {
    must(!path.includes("/deployments/") || /[?&]api-version=\d/.test(path), "Resource not found");
    must(
      !headers.authorization || headers.authorization.startsWith("Bearer eyJ"),
      "A bearer token must be Entra's",
    );
    must(
      !("max_tokens" in body),
      "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    );
    onlyKeys(
      body,
      "model messages max_completion_tokens temperature tools tool_choice response_format stream stream_options reasoning_effort",
    );
    must(
      body.model !== "gpt-5.6" || !body.tools || body.reasoning_effort === "none",
      "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions.",
    );
    checkBasics(body);
    checkArrays([body.tools, body.response_format]);
    for (const { id } of repliesIn(body).flatMap(({ tool_calls: calls = [] }) => calls))
      must(id.length <= 40, "Invalid tool call id: string too long");
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output,
      total_tokens: input + output,
    };
    return [
      {
        id: "",
        choices: [],
        prompt_filter_results: [{ prompt_index: 0, content_filter_results: SAFE }],
        usage: null,
      },
      ...textChunks(reply),
      ANNOTATION,
      ...callChunks(reply),
      lastChunk(reply),
      ANNOTATION,
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    ];
  },
};
