import { chat, chatChunk } from "../chat.ts";
import { callsOf, halves, must, newId, onlyKeys, type Protocol, usageOf, type Wire } from "../protocol.ts";
import { checkBasics, checkParts, repliesIn, textChunks } from "./shared.ts";

const MAY_FOLLOW: Record<string, string[]> = {
  system: ["system", "user", "assistant"],
  user: ["system", "user", "assistant"],
  assistant: ["user", "assistant", "tool"],
  tool: ["assistant", "tool"],
};

export function checkMistralTurns(body: Wire): void {
  const roles: string[] = body.messages.map(({ role }: Wire) => role);
  for (const [position, role] of roles.slice(1).entries()) {
    const before = roles[position] as string;
    must(MAY_FOLLOW[before]?.includes(role), `Unexpected role '${role}' after role '${before}'`);
  }
  must(/user|tool/.test(roles.at(-1) ?? ""), `Expected last role User or Tool but got ${roles.at(-1)}`);
  for (const { id } of repliesIn(body).flatMap(({ tool_calls: calls = [] }) => calls))
    must(/^[a-zA-Z0-9]{9}$/.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9`);
}

/**
 * Mistral. The order of roles and the ids are from the validator in mistral-common, the fields from its Python client's
 * ChatCompletionStreamRequest, and the parts and efforts from the AI SDK's package for it.
 */
export const mistral: Protocol = {
  ...chat,
  refusal: (message) => ({ status: 422, body: { object: "error", type: "invalid_request_error", message } }),

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens temperature random_seed tools tool_choice response_format stream reasoning_effort",
    );
    must(
      [undefined, "none", "high"].includes(body.reasoning_effort),
      "reasoning_effort must be none or high",
    );
    checkBasics(body);
    checkParts(body, "text image_url document_url thinking");
    checkMistralTurns(body);
    for (const reply of repliesIn(body)) onlyKeys(reply, "role content tool_calls prefix");
  },

  events(reply) {
    const { input, cached, output } = usageOf(reply);
    const usage = {
      prompt_tokens: input,
      num_cached_tokens: cached,
      completion_tokens: output,
      total_tokens: input + output,
    };
    const calls = callsOf(reply).map(({ name, text }, index) => ({
      id: newId("").slice(1).padStart(9, "m"),
      index,
      function: { name, arguments: text },
    }));
    // The calls come whole, in the last chunk.
    const last = chatChunk(
      { content: "", tool_calls: calls.length > 0 ? calls : null },
      reply.stop ?? (calls.length > 0 ? "tool_calls" : "stop"),
    );
    return [
      ...halves(reply.reasoning).map((text) =>
        chatChunk({ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] }),
      ),
      ...textChunks(reply),
      { ...last, usage },
    ];
  },
};
