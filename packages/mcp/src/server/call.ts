import type { Graph, HostedRun, JsonObject, RunResult, Wait } from "@graph/runtime";
import { getOwn } from "@graph/spec/json";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { ClientRuns, OnEvent } from "./client-runs.ts";
import { asksForSecret, elicitationOf, readReply } from "./forms.ts";
import { Progress } from "./progress.ts";
import type { Ticket, Tickets } from "./tickets.ts";

/** The SDKs give up on a silent call after 60 seconds. */
const WAIT_SECONDS = 50;
/** The SDK's client gives up after ten rounds of questions, and would then not learn the run's id. */
const MOST_ROUNDS = 8;
const MOST_AT_ONCE = 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What every connection shares. */
export interface Serving {
  /** By the name of the tool. */
  graphs: ReadonlyMap<string, Graph>;
  runs: ClientRuns;
  tickets: Tickets;
  waitSeconds: number | undefined;
  howToAnswer: ((result: RunResult) => string) | undefined;
}

type Replies = Record<string, unknown>;
type Begin = (onEvent: OnEvent) => Promise<HostedRun>;

/** One request's view of a run: it follows the run, and puts its questions to the person at the client. */
export class Call {
  readonly #serving: Serving;
  readonly #context: ServerContext;
  readonly #ticket: Ticket;
  readonly #progress: Progress;
  /** From revision 2026-07-28 on, a question ends the request, and the reply comes with the next. */
  readonly #isStateless: boolean;
  readonly #canAsk: boolean;
  readonly #complaints = new Map<string, string>();
  #isDismissed = false;

  constructor(serving: Serving, { server }: McpServer, context: ServerContext, ticket: Ticket) {
    this.#serving = serving;
    this.#context = context;
    this.#ticket = ticket;
    this.#progress = new Progress(context, ticket.run);
    const declared = getOwn(
      context.mcpReq.envelope as Record<string, ClientCapabilities>,
      CLIENT_CAPABILITIES_META_KEY,
    );
    const { elicitation } = declared ?? server.getClientCapabilities() ?? {};
    this.#isStateless = declared !== undefined;
    // A client that names no mode of elicitation supports forms.
    this.#canAsk =
      elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }

  /** `begin` is not called if the request brings replies to earlier questions. */
  async follow(begin: Begin): Promise<RunResult | InputRequiredResult> {
    const { asked } = this.#ticket;
    try {
      let result = await (asked.length > 0
        ? this.#answer(asked, this.#context.mcpReq.inputResponses ?? {})
        : this.#await(begin));
      for (let { round } = this.#ticket; round < MOST_ROUNDS; round++) {
        const waits = this.#toAsk(result);
        if (waits.length === 0) break;
        if (this.#isStateless) return await this.#askLater(waits, round + 1);
        result = await this.#answer(
          waits.map(({ id }) => id),
          await this.#askNow(waits),
        );
      }
      return result;
    } finally {
      this.#progress.stop();
    }
  }

  #toAsk({ status, waiting }: RunResult): Wait[] {
    if (status !== "paused" || !this.#canAsk || this.#isDismissed) return [];
    return waiting.filter((wait) => !asksForSecret(wait)).slice(0, MOST_AT_ONCE);
  }

  #elicitation(wait: Wait): ReturnType<typeof elicitationOf> {
    return elicitationOf(wait, this.#ticket.run, this.#complaints.get(wait.id));
  }

  async #askLater(waits: Wait[], round: number): Promise<InputRequiredResult> {
    const ticket = { ...this.#ticket, round, asked: waits.map(({ id }) => id) };
    return inputRequired({
      inputRequests: Object.fromEntries(
        waits.map((wait) => [wait.id, inputRequired.elicit(this.#elicitation(wait))]),
      ),
      requestState: await this.#serving.tickets.issue(ticket, this.#context),
    });
  }

  /**
   * Asks within this request. The SDK's own way sends no progress meanwhile, so the call would time out on the person.
   */
  async #askNow(waits: Wait[]): Promise<Replies> {
    const { send, signal } = this.#context.mcpReq;
    const replies: Replies = {};
    for (const wait of waits) {
      const request = { method: "elicitation/create" as const, params: this.#elicitation(wait) };
      const reply = await send(request, { signal, timeout: LONGEST_TIMER_MS }).catch(() => undefined);
      replies[wait.id] = reply;
      if (reply === undefined || reply.action === "cancel") break;
    }
    return replies;
  }

  async #answer(asked: string[], replies: Replies): Promise<RunResult> {
    const { runs } = this.#serving;
    const { run } = this.#ticket;
    const answers: Record<string, JsonObject> = {};
    for (const wait of (await runs.get(run)).waiting.filter(({ id }) => asked.includes(id))) {
      const { answer, complaint } = readReply(wait, getOwn(replies, wait.id));
      if (answer) answers[wait.id] = answer;
      else if (complaint) this.#complaints.set(wait.id, complaint);
      else this.#isDismissed = true;
    }
    const hasAnswers = Object.keys(answers).length > 0;
    return this.#await((onEvent) =>
      hasAnswers ? runs.answer(run, answers, onEvent) : runs.join(run, onEvent),
    );
  }

  /** What the run comes to, or the run as it stands once the client can wait no longer. */
  async #await(begin: Begin): Promise<RunResult> {
    const { runs, waitSeconds = this.#progress.isWanted ? Infinity : WAIT_SECONDS } = this.#serving;
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), Math.min(waitSeconds * 1000, LONGEST_TIMER_MS));
    const signal = AbortSignal.any([this.#context.mcpReq.signal, over.signal]);
    try {
      const run = await begin(this.#progress.onEvent);
      return await run
        .wait({ signal })
        .catch((error) => (signal.aborted ? runs.get(run.id) : Promise.reject(error)));
    } finally {
      clearTimeout(timer);
      over.abort();
    }
  }
}
