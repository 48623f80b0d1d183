import type {
  CacheControlEphemeral,
  MessageCreateParamsStreaming,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import type { ModelRequest } from "@graph/runtime";
import type { Turn } from "./messages.ts";

export interface Prompt {
  tools: Tool[] | undefined;
  system: MessageCreateParamsStreaming["system"];
  messages: Turn[];
}

/**
 * Marks where the prompt cache is read and written: after the system prompt, after the examples, at the end of the
 * request before this one, and at the end of this one. The third is needed because the vendor looks back only 20 blocks from a mark.
 */
export function withCacheMarks(prompt: Prompt, request: ModelRequest): Prompt {
  const { cache_control: own, system: ownSystem, tools: ownTools } = request.options ?? {};
  // A request may have four marks, the longer-lived ones first, so marks that the options place stand alone.
  const placesOwn = JSON.stringify([ownSystem, ownTools]).includes('"cache_control"');
  if (!request.cache || own === null || placesOwn) return prompt;
  const cache_control = (own ?? { type: "ephemeral" }) as unknown as CacheControlEphemeral;
  const markLast = <Block>(blocks: Block[]): Block[] =>
    blocks.map((block, at) => (at === blocks.length - 1 ? { ...block, cache_control } : block));

  const { tools, system, messages } = prompt;
  // Forbidding the tools changes the key of every message, and no request follows the one that does.
  const isLast = request.tools.length === 0 && tools !== undefined;
  const asked = messages.flatMap(({ role }, at) => (role === "user" ? at : []));
  // The `cache_control` of the options marks the end by itself.
  const marked = request.cache !== true || isLast ? [] : asked.slice(-2, own ? -1 : undefined);
  if (request.examples) marked.push(request.examples * 2 - 1);
  return {
    tools: tools && system === undefined ? markLast(tools) : tools,
    system: typeof system === "string" ? [{ type: "text", text: system, cache_control }] : system,
    messages: messages.map((turn, at) =>
      marked.includes(at) ? { ...turn, content: markLast(turn.content) } : turn,
    ),
  };
}
