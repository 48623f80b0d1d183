import { type Graph, GraphError, type HostedRun, type Listener, type RunResult } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { InputRequiredResult, McpServer, ServerContext } from "@modelcontextprotocol/server";
import type { ClientRuns } from "./client-runs.ts";
import { Progress } from "./progress.ts";
import { Questions } from "./questions.ts";
import { fetchAdvice, type Standing } from "./results.ts";
import type { Ticket, Tickets } from "./tickets.ts";
import { Watch } from "./watch.ts";

/** The SDKs give up on a silent call after 60 seconds. */
const WAIT_SECONDS = 50;
/** A run with a question that cannot be asked gets this long to pause, so that all its questions are told at once. */
const TELL_MS = 1000;

/** What every connection shares. */
export interface Serving {
  /** By the name of the tool. */
  graphs: ReadonlyMap<string, Graph>;
  runs: ClientRuns;
  tickets: Tickets;
  waitSeconds: number | undefined;
  howToAnswer: ((result: RunResult) => string) | undefined;
}

export type Start = (onEvent: Listener) => Promise<HostedRun>;

/** One request's view of a run: it follows the run, and has its questions asked as they open. */
export class Call {
  readonly #serving: Serving;
  readonly #signal: AbortSignal;
  readonly #id: string;
  readonly #progress: Progress;
  readonly #questions: Questions;
  readonly #watch = new Watch();

  constructor(serving: Serving, server: McpServer, context: ServerContext, ticket: Ticket) {
    this.#serving = serving;
    this.#signal = context.mcpReq.signal;
    this.#id = ticket.run;
    this.#progress = new Progress(context, ticket.run);
    this.#questions = new Questions(server, context, ticket);
  }

  /** Without `start`, the run exists already. */
  async follow(start?: Start): Promise<Standing | InputRequiredResult> {
    const { runs } = this.#serving;
    const over = new AbortController();
    let exists = !start;
    try {
      const run = start ? await start(this.#progress.onEvent) : runs.join(this.#id);
      exists = true;
      const after = start ? 0 : await runs.length(this.#id);
      const hearing = async (): Promise<void> => {
        for await (const followed of runs.follow(this.#id, after, over.signal)) {
          this.#progress.onEvent(followed.event, followed);
          this.#watch.hear(followed.event);
        }
      };
      // What ends the events also ends the wait for the run, which reports it.
      hearing().catch(() => {});
      this.#signal.addEventListener("abort", () => this.#watch.wakeIn(0), { signal: over.signal });
      if (!start || this.#signal.aborted) this.#watch.wakeIn(0);
      return await this.#attend(run);
    } catch (error) {
      if (!exists) throw error;
      // A caller that did not learn the id would start the work again.
      throw new GraphError(
        GraphError.is(error) ? error.code : "interrupted",
        `${messageOf(error)}\n\nRun ${this.#id} is kept. Later, ${fetchAdvice(this.#id)}`,
      );
    } finally {
      over.abort();
      this.#questions.keepOnly([]);
      this.#watch.close();
      this.#progress.stop();
    }
  }

  async #attend(first: HostedRun): Promise<Standing | InputRequiredResult> {
    const { runs, tickets, waitSeconds = this.#progress.isWanted ? Infinity : WAIT_SECONDS } = this.#serving;
    const [questions, watch] = [this.#questions, this.#watch];
    let run = first;
    let giveUpAt = performance.now() + waitSeconds * 1000;
    let tellAt = Infinity;
    for (;;) {
      const wasAsking = questions.areShown;
      if (!wasAsking) watch.wakeIn(Math.max(Math.min(giveUpAt, tellAt) - performance.now(), 0));
      const settled = await watch.sleep((signal) => run.wait({ signal, until: wasAsking ? "end" : "pause" }));
      // A person's time does not count.
      if (wasAsking) giveUpAt = performance.now() + waitSeconds * 1000;
      const result = settled ?? (await runs.get(this.#id));
      const { waiting, status } = result;
      watch.open = waiting;
      // A run that this call began or resumed would give its first pause again.
      if (wasAsking) run = runs.join(this.#id);

      const answers = questions.takeAnswers(waiting);
      if (answers.size > 0) {
        run = await runs.answer(this.#id, answers, this.#progress.onEvent);
        // The answers may have come too late, and then no event follows.
        watch.wakeSoon();
        continue;
      }
      const standing = { result, asksAgain: waiting.some((wait) => questions.canAsk(wait)) };
      if (this.#signal.aborted || (status !== "running" && status !== "paused")) return standing;

      questions.keepOnly(waiting);
      const toAsk = questions.toAsk(waiting);
      if (toAsk.length > 0 && questions.isStateless) return questions.askLater(toAsk, tickets);
      for (const wait of toAsk) void questions.askNow(wait).then(() => watch.wakeIn(0));
      if (questions.areShown) continue;

      const now = performance.now();
      tellAt = questions.unseen(waiting).length > 0 ? Math.min(tellAt, now + TELL_MS) : Infinity;
      if (settled || now >= Math.min(giveUpAt, tellAt)) return standing;
    }
  }
}
