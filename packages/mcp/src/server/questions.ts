import type { JsonObject, Wait } from "@graph/runtime";
import { getOwn, isObject } from "@graph/spec/json";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { asksForFile, asksForSecret, elicitationOf, readReply } from "./forms.ts";
import type { Ticket, Tickets } from "./tickets.ts";
import { LONGEST_TIMER_MS } from "./watch.ts";

/** The SDK's client gives up after ten rounds of questions, and would then not learn the run's id. */
const MOST_ROUNDS = 8;
const MOST_AT_ONCE = 20;

const pinged = new WeakSet<object>();

/** The questions that one call puts to the person at the client, and their replies. */
export class Questions {
  /** From revision 2026-07-28 on, a question ends the request, and the reply comes with the next. */
  readonly isStateless: boolean;
  readonly #hasForms: boolean;
  readonly #server: object;
  readonly #context: ServerContext;
  readonly #ticket: Ticket;
  // Each of these goes by the id of the wait.
  /** The forms that the person has before them, each with what withdraws it. */
  readonly #shown = new Map<string, AbortController>();
  readonly #replies: Map<string, unknown>;
  readonly #complaints = new Map<string, string[]>();
  /** Those that this call asks no more. */
  readonly #done: Set<string>;

  constructor({ server }: McpServer, context: ServerContext, ticket: Ticket) {
    const { envelope, inputResponses } = context.mcpReq;
    const declared = getOwn(envelope as Record<string, ClientCapabilities>, CLIENT_CAPABILITIES_META_KEY);
    const { elicitation } = declared ?? server.getClientCapabilities() ?? {};
    this.isStateless = declared !== undefined;
    // A client that names no mode of elicitation supports forms.
    this.#hasForms =
      elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
    this.#server = server;
    this.#context = context;
    this.#ticket = ticket;
    this.#replies = new Map(ticket.asked.map((id) => [id, getOwn(inputResponses ?? {}, id)]));
    this.#done = new Set(ticket.done);
  }

  get areShown(): boolean {
    return this.#shown.size > 0;
  }

  /** Whether this client can be asked it, in this call or another. */
  canAsk(wait: Wait): boolean {
    return this.#hasForms && !asksForSecret(wait) && !asksForFile(wait);
  }

  /** Those that the person has yet to see. */
  unseen(waiting: readonly Wait[]): Wait[] {
    return waiting.filter(({ id }) => !this.#done.has(id) && !this.#shown.has(id) && !this.#replies.has(id));
  }

  toAsk(waiting: readonly Wait[]): Wait[] {
    const room = this.#ticket.round < MOST_ROUNDS ? MOST_AT_ONCE - this.#shown.size : 0;
    return this.unseen(waiting)
      .filter((wait) => this.canAsk(wait))
      .slice(0, room);
  }

  /** Reads the replies that have come, and gives the answers among them. */
  takeAnswers(waiting: readonly Wait[]): Map<string, JsonObject> {
    const answers = new Map<string, JsonObject>();
    let isDismissed = false;
    for (const wait of waiting.filter(({ id }) => this.#replies.has(id))) {
      const reply = this.#replies.get(wait.id);
      const { answer, complaint } = readReply(wait, reply);
      const complaints = [...(this.#complaints.get(wait.id) ?? []), ...(complaint ? [complaint] : [])];
      this.#complaints.set(wait.id, complaints);
      if (answer) answers.set(wait.id, answer);
      if (!complaint || complaints.length >= MOST_ROUNDS) this.#done.add(wait.id);
      isDismissed ||= !isObject(reply) || reply.action === "cancel";
    }
    // Nobody should have to dismiss a thousand forms.
    if (isDismissed) for (const { id } of this.unseen(waiting)) this.#done.add(id);
    this.#replies.clear();
    return answers;
  }

  /** Withdraws the forms of all other questions: they have timed out, or been answered elsewhere. */
  keepOnly(waiting: readonly Wait[]): void {
    const open = new Set(waiting.map(({ id }) => id));
    for (const id of this.#done) if (!open.has(id)) this.#done.delete(id);
    for (const [id, form] of this.#shown) {
      if (open.has(id)) continue;
      this.#shown.delete(id);
      form.abort("The question is no longer open.");
    }
  }

  #elicitation(wait: Wait): ReturnType<typeof elicitationOf> {
    return elicitationOf(wait, this.#ticket.run, this.#complaints.get(wait.id)?.at(-1));
  }

  async askLater(waits: Wait[], tickets: Tickets): Promise<InputRequiredResult> {
    const asked = waits.map(({ id }) => id);
    const ticket = { ...this.#ticket, round: this.#ticket.round + 1, asked, done: [...this.#done] };
    return inputRequired({
      inputRequests: Object.fromEntries(
        waits.map((wait) => [wait.id, inputRequired.elicit(this.#elicitation(wait))]),
      ),
      requestState: await tickets.issue(ticket, this.#context),
    });
  }

  /**
   * Asks within this request. The SDK's own way sends no progress meanwhile, so the call would time out on the person.
   */
  async askNow(wait: Wait): Promise<void> {
    const { send } = this.#context.mcpReq;
    // Clients on version 1 of the SDK ignore the withdrawal of a connection's first request, whose id is 0.
    if (!pinged.has(this.#server)) send({ method: "ping" }).catch(() => {});
    pinged.add(this.#server);
    const form = new AbortController();
    this.#shown.set(wait.id, form);
    const request = { method: "elicitation/create" as const, params: this.#elicitation(wait) };
    const reply = await send(request, { signal: form.signal, timeout: LONGEST_TIMER_MS }).catch(
      () => undefined,
    );
    if (this.#shown.delete(wait.id)) this.#replies.set(wait.id, reply);
  }
}
