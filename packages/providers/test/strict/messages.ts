// Sources: the Messages API's reference, as in the types of @anthropic-ai/sdk, and under platform.claude.com/docs the
// pages on errors, thinking, vision and structured outputs.
import { createHash } from "node:crypto";
import { CLAUDES, checkModel } from "./claude-models.ts";
import { billedUsage, checkCacheMarks, promptBlocks } from "./prompt-cache.ts";
import {
  callsOf,
  checkCharacters,
  checkStrict,
  checkTool,
  halves,
  must,
  onlyKeys,
  Pairing,
  type Protocol,
  usageOf,
  type Wire,
} from "./protocol.ts";

/** Anthropic's Messages API. A thinking block is bound to the system prompt, tools and messages before it. */
export const messages: Protocol = {
  namesEvents: true,
  isTerminal: ({ type }) => type === "message_stop",

  check(body) {
    onlyKeys(
      body,
      "model messages max_tokens system temperature tools tool_choice thinking output_config service_tier stream cache_control",
    );
    must(Number.isInteger(body.max_tokens), "max_tokens: Field required");
    for (const block of [body.system ?? []].flat())
      must((block.text ?? block).trim(), "system: text must not be blank");
    must(!["any", "tool"].includes(body.tool_choice?.type), "This model does not support forced tool use");
    must(!body.tool_choice || body.tools?.length, "tool_choice may only be specified with tools");
    const budget = body.thinking?.budget_tokens;
    must(budget === undefined || (budget >= 1024 && budget < body.max_tokens), "Invalid budget_tokens");
    for (const tool of body.tools ?? []) if (!tool.type) checkTool(tool.name, tool.input_schema);
    if (body.output_config?.format) checkStrict(body.output_config.format.schema, checkUnbounded);
    checkCharacters(body);
    checkModel(body);
    checkCacheMarks(body);
    checkMessages(body);
    checkLastTurn(body);
  },

  events(reply, body, books) {
    const { reasoning, text } = reply;
    const { input, cached, output } = usageOf(reply);
    const calls = callsOf(reply);
    const blocks: [start: Wire, deltas: Wire[]][] = [];
    if (reasoning !== undefined) {
      const signature = sign(body, body.messages.length, reasoning);
      const deltas = halves(reasoning).map((thinking) => ({ type: "thinking_delta", thinking }));
      blocks.push([
        { type: "thinking", thinking: "", signature: "" },
        [...deltas, { type: "signature_delta", signature }],
      ]);
    }
    if (text)
      blocks.push([{ type: "text", text: "" }, halves(text).map((text) => ({ type: "text_delta", text }))]);
    for (const { id, name, text } of calls) {
      const deltas = halves(text).map((partial_json) => ({ type: "input_json_delta", partial_json }));
      blocks.push([{ type: "tool_use", id, name, input: {} }, deltas]);
    }
    const counts =
      books && CLAUDES[body.model] && !reply.usage
        ? billedUsage(body, output, books)
        : { input_tokens: input - cached, cache_read_input_tokens: cached };
    const usage = { ...counts, output_tokens: 1 };
    const stop_reason = reply.stop ?? (calls.length > 0 ? "tool_use" : "end_turn");
    return [
      { type: "message_start", message: { role: "assistant", content: [], usage } },
      { type: "ping" },
      ...blocks.flatMap(([start, deltas], index) => blockEvents(index, start, deltas)),
      { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: output } },
      { type: "message_stop" },
    ];
  },
};

export function blockEvents(index: number, content_block: Wire, deltas: Wire[] = []): Wire[] {
  return [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

function sign(body: Wire, turn: number, thinking: string): string {
  const before = promptBlocks({ ...body, messages: body.messages.slice(0, turn) });
  const signed = JSON.stringify([before.map(({ text }) => text), thinking]);
  return createHash("sha256").update(signed).digest("base64");
}

function checkUnbounded(schema: Wire): void {
  for (const keyword of ["minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"]) {
    must(!(keyword in schema), `${keyword} is not supported in a strict schema`);
  }
  must((schema.minItems ?? 0) <= 1, "minItems must be 0 or 1");
}

/** As if it fetched them: a URL with "paper" in it leads to a PDF. */
function checkMedia({ type, source }: Wire): void {
  if (source.url) must(type === "document" || !source.url.includes("paper"), "The file format is invalid");
  if (source.url || type !== "image") return;
  must(source.data.length > 0 && source.data.length <= 5 * 2 ** 20, "image is empty or exceeds 5 MB");
  must(/^image\/(png|jpeg|gif|webp)$/.test(source.media_type), "image.source.media_type is invalid");
  must(
    source.media_type === "image/jpeg" || !source.data.startsWith("/9j/"),
    "Image does not match its type",
  );
}

function checkLastTurn({ model, messages, thinking }: Wire): void {
  const { role, content } = messages.at(-1);
  const isPaused = content.some?.(({ type }: Wire) => type === "server_tool_use");
  const mayEndInReply = isPaused || (CLAUDES[model]?.prefills ?? !CLAUDES[model]);
  must(role === "user" || mayEndInReply, "This model does not support assistant message prefill");
  must(role === "user" || !/\s$/.test(content.at(-1).text ?? ""), "A prefill cannot end in white space");
  const question = messages.findLastIndex(
    ({ role, content }: Wire) => role === "user" && content[0].type !== "tool_result",
  );
  const first = messages[question + 1]?.content[0].type;
  if (!first) return;
  if (thinking?.type === "enabled")
    must(/thinking/.test(first), "The reply must start with a thinking block");
  if (thinking?.type === "disabled") must(!/thinking/.test(first), "The reply cannot contain thinking");
}

function checkMessages(body: Wire): void {
  must(body.messages[0]?.role === "user", "The first message must be the user's");
  const pairing = new Pairing();
  body.messages.forEach(({ role, content }: Wire, turn: number) => {
    const blocks: Wire[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
    must(blocks.length > 0, "All messages must have non-empty content");
    must(blocks.at(-1).type !== "thinking", "The final block of a message cannot be thinking");
    if (role === "assistant") pairing.settled();
    for (const block of blocks) {
      if (block.type === "text") must(block.text.trim(), "Text blocks must contain non-whitespace text");
      if (block.source) checkMedia(block);
      if (block.type === "thinking") {
        must(
          block.signature === sign(body, turn, block.thinking),
          "Invalid `signature` in `thinking` block: it is bound to a different conversation",
        );
      }
      if (block.type === "tool_use") {
        must(/^[\w-]+$/.test(block.id), "tool_use.id does not match the pattern");
        must(block.input?.constructor === Object, "tool_use.input must be an object");
        pairing.call(block.id);
      }
      if (block.type === "tool_result") {
        must(block.content || !block.is_error, "A failed tool result must have content");
        const media = [block.content].flat().filter((inner) => inner?.source);
        must(media.length === 0 || !block.is_error, "All content must be type `text` if `is_error` is true");
        media.forEach(checkMedia);
        pairing.result(block.tool_use_id);
      } else if (role === "user") pairing.settled();
    }
    // All of a reply's results come in the very next message.
    if (role === "user") pairing.settled();
  });
  pairing.settled();
}
