import { chatChunk } from "../chat.ts";
import { callsOf, checkTool, halves, must, Pairing, type Reply, type Wire } from "../protocol.ts";

/** What every Chat Completions vendor refuses. */
export function checkBasics(body: Wire): void {
  must(body.tools?.length !== 0, "tools must not be empty");
  must(!body.tool_choice || body.tools, "tool_choice is only allowed when tools are specified");
  must(!/(?<!\\)\\ud[89a-f]/.test(JSON.stringify(body)), "The body has a lone surrogate");
  for (const { function: tool } of body.tools ?? [])
    if (tool.parameters) checkTool(tool.name, tool.parameters);
  const pairing = new Pairing();
  for (const { role, content, tool_calls: calls, tool_call_id: id } of body.messages) {
    must(content?.length > 0 || calls?.length > 0, `A ${role} message is empty`);
    must(role !== "tool" || typeof content === "string", "A tool's message holds only text");
    if (role === "tool") pairing.result(id);
    else pairing.settled();
    for (const call of calls ?? []) {
      must(/^[\w-]{1,64}$/.test(call.function.name), `Invalid function name: ${call.function.name}`);
      must(JSON.parse(call.function.arguments)?.constructor === Object, "Invalid tool call arguments");
      pairing.call(call.id);
    }
  }
  pairing.settled();
}

export function repliesIn(body: Wire): Wire[] {
  return body.messages.filter(({ role }: Wire) => role === "assistant");
}

export function checkParts(body: Wire, allowed: string): void {
  for (const { content } of body.messages)
    for (const { type } of Array.isArray(content) ? content : [])
      must(allowed.split(" ").includes(type), `Invalid content part type: ${type}`);
}

/** A stand-in's signature of a text, which it can check without keeping anything. */
export function signatureOf(text: string): string {
  return Buffer.from(`signed ${text}`).toString("base64");
}

export function textChunks(reply: Reply): Wire[] {
  return halves(reply.text).map((content) => chatChunk({ content }));
}

/** Each call's name, and then its arguments in pieces. */
export function callChunks(reply: Reply): Wire[] {
  return callsOf(reply)
    .flatMap(({ id, name, text }, index): Wire[] => [
      { index, id, type: "function", function: { name, arguments: "" } },
      ...halves(text).map((piece) => ({ index, function: { arguments: piece } })),
    ])
    .map((fragment) => chatChunk({ tool_calls: [fragment] }));
}

export function lastChunk(reply: Reply): Wire {
  return chatChunk({}, reply.stop ?? (reply.toolCalls?.length ? "tool_calls" : "stop"));
}

/** How many of a reply's output tokens were reasoning: all but one, if it had any. */
export function reasoningTokens(reply: Reply, output: number): number {
  return reply.reasoning ? output - 1 : 0;
}
