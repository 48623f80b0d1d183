import {
  callsOf,
  checkTool,
  halves,
  must,
  onlyKeys,
  Pairing,
  type Protocol,
  usageOf,
  type Wire,
} from "./protocol.ts";

const LOCAL_KEYS =
  " top_p top_k min_p repetition_penalty repeat_penalty frequency_penalty presence_penalty guided_regex guided_grammar structured_outputs";

export function chatChunk(delta: Wire, finish_reason: string | null = null): Wire {
  return { choices: [{ index: 0, delta, finish_reason }] };
}

/**
 * Chat Completions. Like vLLM, it cannot call a tool while `response_format` is set.
 * A model whose name has "no-format" in it refuses `response_format`, as DeepSeek does.
 * One called "default" is on a local server, which has more settings.
 */
export const chat: Protocol = {
  namesEvents: false,
  isTerminal: ({ choices }) => Boolean(choices?.[0]?.finish_reason),

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens max_completion_tokens temperature seed tools response_format stream stream_options reasoning_effort chat_template_kwargs web_search_options".concat(
        body.model === "default" ? LOCAL_KEYS : "",
      ),
    );
    must(!body.response_format || !body.model.includes("no-format"), "This type is unavailable now");
    must(body.tools?.length !== 0, "tools must not be empty");
    for (const tool of body.tools ?? []) checkTool(tool.function.name, tool.function.parameters);
    const pairing = new Pairing();
    for (const { role, content, tool_calls, tool_call_id } of body.messages) {
      must(content?.length > 0 || tool_calls?.length > 0, `A ${role} message is empty`);
      if (role === "tool") pairing.result(tool_call_id);
      else pairing.settled();
      for (const call of tool_calls ?? []) {
        must(holdsObject(call.function.arguments), "Invalid tool call arguments");
        pairing.call(call.id);
      }
    }
    pairing.settled();
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const usage = {
      prompt_tokens: input,
      prompt_tokens_details: { cached_tokens: cached },
      completion_tokens: output,
    };
    const calls = body.response_format ? [] : callsOf(reply);
    const fragments = calls.flatMap(({ id, name, text }, index) => [
      { index, id, type: "function", function: { name, arguments: "" } },
      ...halves(text).map((piece) => ({ index, function: { arguments: piece } })),
    ]);
    return [
      chatChunk({ role: "assistant", content: "" }),
      ...halves(reply.reasoning).map((reasoning_content) => chatChunk({ reasoning_content })),
      ...halves(reply.text).map((content) => chatChunk({ content })),
      ...fragments.map((fragment) => chatChunk({ tool_calls: [fragment] })),
      chatChunk({}, reply.stop ?? (calls.length > 0 ? "tool_calls" : "stop")),
      ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
    ];
  },
};

function holdsObject(text: string): boolean {
  try {
    return JSON.parse(text)?.constructor === Object;
  } catch {
    return false;
  }
}
