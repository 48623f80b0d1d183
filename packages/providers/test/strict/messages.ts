import { createHash } from "node:crypto";
import {
  callsOf,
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
      "model messages max_tokens system temperature tools tool_choice thinking output_config stream cache_control",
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
    checkMessages(body);
  },

  events(reply, body) {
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
    const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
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

function sign({ system, tools, messages }: Wire, turn: number, thinking: string): string {
  const signed = JSON.stringify([system, tools, messages.slice(0, turn), thinking]);
  return createHash("sha256").update(signed).digest("base64");
}

function checkUnbounded(schema: Wire): void {
  for (const keyword of ["minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"]) {
    must(!(keyword in schema), `${keyword} is not supported in a strict schema`);
  }
  must((schema.minItems ?? 0) <= 1, "minItems must be 0 or 1");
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
      if (block.type === "thinking") {
        must(
          block.signature === sign(body, turn, block.thinking),
          "A thinking block or its prefix was changed",
        );
      }
      if (block.type === "tool_use") {
        must(/^[\w-]+$/.test(block.id), "tool_use.id does not match the pattern");
        must(block.input?.constructor === Object, "tool_use.input must be an object");
        pairing.call(block.id);
      }
      if (block.type === "tool_result") {
        must(block.content || !block.is_error, "A failed tool result must have content");
        pairing.result(block.tool_use_id);
      } else if (role === "user") pairing.settled();
    }
    // All of a reply's results come in the very next message.
    if (role === "user") pairing.settled();
  });
  pairing.settled();
}
