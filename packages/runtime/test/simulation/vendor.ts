import type { Message, ModelChunk, ModelRequest, Provider, TokenUsage, ToolCall } from "@graph/runtime";
import { billedUsage } from "../../../providers/src/chat/usage.ts";
import type { Bank } from "./bank.ts";
import { sleep } from "./clock.ts";
import { type Deal, PROVIDERS, priceFor, usageFor } from "./deals.ts";
import { PAYEES } from "./graphs.ts";
import type { Machine } from "./machine.ts";
import { CUSTOMER, type World } from "./world.ts";

export interface Bill {
  /** Without the requests that it dropped. */
  calls: number;
  dropped: number;
  tokens: number;
  cost: number;
}

const MISHAPS = [
  "busy",
  "refused",
  "storm",
  "dropped",
  "dropped",
  "cut",
  "long",
  "uncounted",
  "zeros",
  "totals",
];

/** As the vendor tells it. */
function reported(usage: TokenUsage, mishap: string | false): TokenUsage | undefined {
  if (mishap === "uncounted") return undefined;
  if (mishap === "zeros") return { inputTokens: 0, outputTokens: 0 };
  if (mishap !== "totals") return usage;
  const { inputTokens, outputTokens } = usage;
  const sent = { prompt_tokens: inputTokens, completion_tokens: 1, total_tokens: inputTokens + outputTokens };
  return { ...usage, ...billedUsage(sent, undefined) };
}

type Args = { to?: string; at?: string };
const isOpening = ({ role, content }: Message): boolean => role === "user" && content.startsWith("Order|");

/** A model that pays people as it pleases, and an honest bill for each request that it takes, heard or not. */
export class Vendor {
  readonly #world: World;
  readonly #bank: Bank;
  readonly #bills = new Map<string, Bill>();
  readonly #deal: Deal;
  /** Until then, it refuses every request for its rate. */
  #stormEnd = 0;

  constructor(world: World, bank: Bank, deal: Deal) {
    this.#deal = deal;
    this.#world = world;
    this.#bank = bank;
  }

  billOf(run: string): Bill {
    const bill = this.#bills.get(run) ?? { calls: 0, dropped: 0, tokens: 0, cost: 0 };
    this.#bills.set(run, bill);
    return bill;
  }

  providersFor(machine: Machine): Provider[] {
    return PROVIDERS.map((name) => ({
      apiVersion: 1,
      name,
      stream: (request) => this.#stream(machine, request),
    }));
  }

  async *#stream(machine: Machine, request: ModelRequest): AsyncGenerator<ModelChunk> {
    const world = this.#world;
    const { apiKey, model, messages } = request;
    await machine.survive();
    const text = messages.map(({ content }) => content).join("\n");
    world.checkHidden(text, "A request to the model");
    if (apiKey !== CUSTOMER.SHOP_API_KEY)
      world.violate("credential-intact", `The vendor got the key ${apiKey}.`);
    await sleep(world.latency());
    const mishap = world.suffers("failure") && world.draw.pick(MISHAPS);
    if (mishap === "storm") this.#stormEnd = Date.now() + world.draw.pick([100, 5000]);
    if (Date.now() < this.#stormEnd) {
      await machine.survive();
      const retryAfterMs = world.draw.pick([undefined, 500]);
      const refusal = { code: "rate-limited", retryable: true, unbilled: true, retryAfterMs };
      throw Object.assign(new Error("Mishap at the vendor: too many requests"), refusal);
    }
    if (mishap === "busy" || mishap === "refused") {
      await machine.survive();
      const error = new Error(`Mishap at the vendor, with ${apiKey}`);
      throw Object.assign(error, { retryable: mishap === "busy", unbilled: true });
    }

    // A request for a summary has no opening. Its one message quotes one.
    const conversation = messages.slice(messages.findLastIndex(isOpening));
    const [, run, site, from, , caller = ""] = conversation[0].content.split("|");
    const usage = usageFor(this.#deal, request, text.length, world.draw);
    const bill = this.billOf(run);
    bill[mishap === "dropped" ? "dropped" : "calls"]++;
    bill.tokens += usage.inputTokens + usage.outputTokens;
    bill.cost += priceFor(this.#deal, model, usage);
    const parts = this.#reply(request, conversation, { run, site, from, caller });
    world.log(() => `vendor: bills ${run} at ${site}${mishap ? `, ${mishap}` : ""}`);

    await sleep(world.latency());
    await machine.survive();
    if (mishap === "dropped")
      throw Object.assign(new Error("Mishap on the way back"), { retryable: true, unbilled: false });
    yield* parts;
    if (mishap === "cut") return;
    const reason = mishap === "long" ? "length" : parts[0].type === "text" ? "stop" : "tool_calls";
    yield { type: "finish", reason, usage: reported(usage, mishap) };
  }

  #reply(
    { tools }: ModelRequest,
    conversation: readonly Message[],
    { run, site, from, caller }: Record<string, string>,
  ): ModelChunk[] {
    const { draw, isCalm } = this.#world;
    const calls = conversation.flatMap(
      (message) => (message.role === "assistant" && message.toolCalls) || [],
    );
    const receipts = this.#receiptsIn(conversation, calls, site);
    const goesOn = calls.length === 0 ? draw() < 0.9 : !isCalm && draw() < 0.3;
    if (tools.length === 0 || !goesOn)
      return [
        { type: "text", text: this.#world.suffers("nonsense") ? "Sorry?" : JSON.stringify({ receipts }) },
      ];

    const known = calls.length;
    for (let more = 1 + draw.below(2); more > 0; more--) {
      const id = `call-${calls.length}`;
      const to = draw.pick([...PAYEES, ...PAYEES.slice(0, 2)]);
      const at = `${site}${caller}/for-${to}`;
      // An errand's payments are told apart by `at` alone, so a conversation sends each once.
      const sendsErrand =
        tools.length > 1 && draw() < 0.5 && !calls.some(({ args }) => (args as Args).at === at);
      calls.push(
        sendsErrand ? { id, name: "errand", args: { at } } : { id, name: "pay", args: { from, to } },
      );
      const times = calls.filter(({ args }) => (args as Args).to === to).length;
      this.#bank.want({ run, site, to }, `model ${caller}`, times);
    }
    return calls.slice(known).map((call) => ({ type: "tool_call", ...call }));
  }

  #receiptsIn(conversation: readonly Message[], calls: readonly ToolCall[], site: string): number[] {
    const got = conversation.flatMap((message) => {
      if (message.role !== "tool" || message.isError) return [];
      const { to, at } = (calls.find(({ id }) => id === message.callId) as ToolCall).args as Args;
      const receipt = JSON.parse(message.content);
      // An errand gives its last receipt.
      return to ? { receipt, site, to } : { receipt, site: `${at}/second.1.`, to: "bob" };
    });
    this.#bank.checkReceipts(got);
    return got.map(({ receipt }) => receipt.number);
  }
}
