// Sources: the Responses API's reference, as in the types of the openai package, and OpenAI's guides to reasoning,
// structured outputs and priority processing. The limits on lengths are those that its error messages state.
import {
  callsOf,
  checkCharacters,
  checkStrict,
  checkTool,
  halves,
  must,
  newId,
  onlyKeys,
  Pairing,
  type Protocol,
  type Reply,
  usageOf,
  type Wire,
} from "./protocol.ts";

/** The efforts that a model takes. One that is not listed takes any. */
const EFFORTS: Record<string, string[]> = { "gpt-4.1": [], o3: ["low", "medium", "high"] };

/**
 * OpenAI's Responses API, for a project whose settings choose the priority tier.
 * A model whose name has "reasoning" in it refuses a temperature, and one with "no-tiers" is another maker's.
 */
export const responses: Protocol = {
  namesEvents: true,
  isTerminal: ({ type }) => type === "response.completed" || type === "response.incomplete",

  check(body) {
    onlyKeys(
      body,
      "model input instructions max_output_tokens temperature top_p tools tool_choice text reasoning store include stream service_tier",
    );
    const samples = !body.model.includes("reasoning") || body.reasoning?.effort === "none";
    must(samples || body.temperature === undefined, "Unsupported parameter: temperature");
    must(
      !body.reasoning || EFFORTS[body.model]?.includes(body.reasoning.effort) !== false,
      "Unsupported reasoning.effort",
    );
    must(!body.service_tier || !body.model.includes("no-tiers"), "Unknown parameter: service_tier");
    must(body.max_output_tokens >= 16, "max_output_tokens is below its minimum of 16");
    checkCharacters(body);
    checkArrays([body.tools, body.text]);
    for (const tool of body.tools ?? []) {
      if (tool.type !== "function") continue;
      checkTool(tool.name, tool.parameters);
      // Strict unless it says otherwise.
      if (tool.strict !== false) checkStrict(tool.parameters, checkAllRequired);
    }
    const format = body.text?.format;
    if (format) checkTool(format.name, format.schema);
    if (format?.strict) checkStrict(format.schema, checkAllRequired);
    checkInput(body);
  },

  events(reply, body) {
    const { input, cached, output } = usageOf(reply);
    const status = reply.stop ? "incomplete" : "completed";
    const response = {
      status,
      service_tier: body.model.includes("no-tiers") ? undefined : (body.service_tier ?? "priority"),
      incomplete_details: reply.stop ? { reason: reply.stop } : null,
      usage: { input_tokens: input, input_tokens_details: { cached_tokens: cached }, output_tokens: output },
    };
    return [
      { type: "response.created", response: { status: "in_progress" } },
      ...outputItems(reply).flatMap(({ item, delta, text }) => [
        { type: "response.output_item.added", item: { ...item, encrypted_content: "unfinished" } },
        ...halves(text).map((piece) => ({ type: `response.${delta}.delta`, delta: piece })),
        { type: "response.output_item.done", item },
      ]),
      { type: `response.${status}`, response },
    ];
  },
};

/** Strict or not. */
function checkArrays(value: Wire): void {
  if (typeof value !== "object" || value === null) return;
  must(![value.type].flat().includes("array") || value.items, "array schema missing items");
  Object.values(value).forEach(checkArrays);
}

function checkAllRequired(schema: Wire): void {
  must(!schema.allOf, "allOf is not permitted in a strict schema");
  for (const name of Object.keys(schema.properties ?? {})) {
    must(schema.required?.includes(name), `A strict schema must require ${name}`);
  }
}

function checkInput({ input, store }: Wire): void {
  must(input.length > 0, "The input is empty");
  const pairing = new Pairing();
  const reasoningIds = new Set<string>();
  input.forEach((item: Wire, index: number) => {
    // The id of an item that follows reasoning ends in the id of that reasoning.
    const owner = /rs_\d+$/.exec(item.id ?? "")?.[0];
    if (item.type === "reasoning") {
      must(store !== false || item.encrypted_content === `sealed:${item.id}`, `Item ${item.id} not found`);
      must(input[index + 1]?.id, `${item.id} was provided without its required following item`);
      reasoningIds.add(item.id);
    }
    must(!owner || reasoningIds.has(owner), `${item.id} was provided without its required reasoning item`);
    must(item.call_id === undefined || item.call_id.length <= 64, "call_id is longer than 64 characters");
    must(item.name === undefined || /^[\w-]+$/.test(item.name), "A call's name does not match the pattern");
    must((item.output?.length ?? 0) <= 10_485_760, "output is longer than 10485760 characters");
    // As if it fetched them: a URL with "paper" in it leads to a PDF.
    for (const part of [item.content, item.output].flat())
      must(!/^http.*paper/.test(part?.image_url ?? ""), "You uploaded an unsupported image");
    if (item.type === "function_call") pairing.call(item.call_id);
    if (item.type === "function_call_output") pairing.result(item.call_id);
    if (item.role) {
      must(item.content?.length > 0, "A message is empty");
      if (item.role === "user") pairing.settled();
    }
  });
  pairing.settled();
}

function outputItems(reply: Reply): { item: Wire; delta: string; text: string }[] {
  const { reasoning, text } = reply;
  const owner = reasoning === undefined ? "" : newId("rs");
  const calls = callsOf(reply);
  const items = [];
  if (reasoning !== undefined) {
    const summary = [{ type: "summary_text", text: reasoning }];
    const item = { type: "reasoning", id: owner, summary, encrypted_content: `sealed:${owner}` };
    items.push({ item, delta: "reasoning_summary_text", text: reasoning });
  }
  if (text !== undefined) {
    const phase = owner ? { phase: calls.length > 0 ? "commentary" : "final_answer" } : {};
    const content = [{ type: "output_text", text, annotations: [] }];
    const item = { type: "message", id: newId("msg") + owner, role: "assistant", content, ...phase };
    items.push({ item, delta: "output_text", text });
  }
  for (const { id, name, text } of calls) {
    const item = { type: "function_call", id: newId("fc") + owner, call_id: id, name, arguments: text };
    items.push({ item, delta: "function_call_arguments", text });
  }
  return items;
}
