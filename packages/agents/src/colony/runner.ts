import { makePrivateFolder } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { foldersOf } from "../config/agent.ts";
import { makeOutputsPrivate } from "../folders/outputs.ts";
import { FolderScanner, historyFolders } from "../folders/scanner.ts";
import { Watch } from "../folders/watch.ts";
import type { AgentStatus } from "../socket/client.ts";
import type { Mind } from "../turns/mind.ts";
import { type Ending, FolderTurn, type TurnContext } from "./turn.ts";

interface Request {
  message: string | undefined;
  resolve(reply: { text: string; run: string }): void;
  reject(error: unknown): void;
}

/** Runs one agent on its folders: one turn at a time, for as long as they hold unanswered input. */
export class AgentRunner {
  readonly mind: Mind;
  readonly #context: TurnContext;
  readonly #scanner: FolderScanner;
  readonly #requests: Request[] = [];
  #watch: Watch | undefined;
  #scanning: Promise<unknown> = Promise.resolve();
  #working: Promise<void> | undefined;
  #current: { turn: FolderTurn; ended: Promise<Ending> } | undefined;
  #interruptions = 0;
  /** Why its last turn failed, or was not taken. */
  #problem: string | undefined;
  /** After a failure it waits for something new before it tries again. */
  #isStuck = false;
  #isOpen = false;

  constructor(mind: Mind, context: TurnContext) {
    this.mind = mind;
    this.#context = context;
    this.#scanner = new FolderScanner(mind.agent, context.catalog, mind.log);
  }

  /** Never rejects: an agent that cannot start says why in its status. */
  async open(): Promise<void> {
    const { agent, log } = this.mind;
    const { settleMs } = this.#context;
    const opening = async (): Promise<void> => {
      const needed = foldersOf(agent).filter(
        (folder) => folder !== agent.tool_output || agent.tools.length > 0,
      );
      for (const folder of needed) makePrivateFolder(folder);
      makeOutputsPrivate(agent, this.#context.catalog);
      const watched = historyFolders(agent).filter((folder) => needed.includes(folder));
      this.#watch = new Watch(watched, settleMs, (paths) => this.note(paths), log);
      await this.#watch.ready;
      for (const path of await this.#scanner.scan(settleMs)) this.#watch.touch(path);
      this.#isOpen = true;
    };
    this.#scanning = opening().catch((error) => this.#report(`It cannot start: ${messageOf(error)}`));
    await this.#scanning;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  async status(): Promise<AgentStatus> {
    const { name, unavailable } = this.mind.agent;
    const run = this.#current?.turn.run;
    const { runs } = this.mind;
    const waiting = run ? await runs.waiting(run) : [];
    const chats = await Promise.all(
      runs.open.filter((id) => id !== run).map(async (id) => ({ run: id, waiting: await runs.waiting(id) })),
    );
    const resting = unavailable || !this.#isOpen || this.#isStuck ? "failed" : "idle";
    const isWaiting = [{ waiting }, ...chats].some((each) => each.waiting.length > 0);
    const state = isWaiting ? "waiting" : this.#current || chats.length > 0 ? "working" : resting;
    const pending = this.#context.catalog.countPending(name);
    return { name, state, pending, run, waiting, chats, problem: unavailable ?? this.#problem };
  }

  note(paths: string[]): void {
    this.#scanning = this.#scanning
      .then(async () => {
        if (!this.#isOpen || !(await this.#scanner.note(paths))) return;
        // New input interrupts the turn, but only so often, or a steady flow would never get an answer.
        if (this.#interruptions < this.mind.agent.max_interruptions)
          this.#current?.turn.controller.abort("interrupted");
        this.wake();
      })
      .catch((error) => this.#report(messageOf(error)));
  }

  wake(): void {
    this.#isStuck = false;
    this.#working ??= this.#work();
  }

  /** Each request gets a turn of its own, and that turn's answer. */
  ask(message: string | undefined): Promise<{ text: string; run: string }> {
    return new Promise((resolve, reject) => {
      if (!this.#isOpen) throw new GraphError("agent-failed", this.#problem ?? "The agent is not running.");
      this.#requests.push({ message, resolve, reject });
      this.wake();
    });
  }

  /** False if there was no turn to stop. */
  async stop(): Promise<boolean> {
    const current = this.#current;
    current?.turn.controller.abort("stopped");
    await current?.ended.catch(() => {});
    return current !== undefined;
  }

  /** At a shutdown the turn is left for the next leader to resume. Otherwise it is cancelled, and its input stays unanswered. */
  async close(isShutdown: boolean): Promise<void> {
    this.#isOpen = false;
    const abandoned = isShutdown && this.mind.close();
    this.#current?.turn.controller.abort("interrupted");
    await Promise.all([abandoned, this.#watch?.close(), this.#scanning, this.#working]);
    await this.mind.close();
    const problem = isShutdown ? "The leader has shut down." : "A reload has changed or removed the agent.";
    for (const request of this.#requests.splice(0)) request.reject(new GraphError("closed", problem));
  }

  #report(problem: string): void {
    this.#problem = problem;
    this.mind.log(problem);
  }

  async #work(): Promise<void> {
    const { catalog } = this.#context;
    const { name } = this.mind.agent;
    // Yields once, so that `wake` has set `#working` before this can clear it.
    await Promise.resolve();
    while (this.#isOpen && (this.#requests.length > 0 || !this.#isStuck)) {
      try {
        const begun = catalog.turn(name);
        const request = begun ? undefined : this.#requests[0];
        if (!begun && !request && catalog.pending(name, 1).length === 0) break;
        const turn = new FolderTurn(this.mind, this.#context);
        this.#current = { turn, ended: begun ? turn.resume(begun) : turn.begin(request) };
        this.#ended(await this.#current.ended, request);
      } catch (error) {
        if (!this.#isOpen) break;
        this.#isStuck = !this.#current?.turn.controller.signal.aborted;
        this.#interruptions = 0;
        this.#report(`The turn failed. ${messageOf(error)}`);
        if (this.#current?.turn.isAsked || catalog.turn(name)) this.#requests.shift()?.reject(error);
      }
      this.#current = undefined;
    }
    this.#current = this.#working = undefined;
  }

  #ended(ending: Ending, request: Request | undefined): void {
    const { log, agent } = this.mind;
    this.#interruptions = ending.kind === "interrupted" ? this.#interruptions + 1 : 0;
    if (ending.kind === "interrupted" || ending.kind === "empty") return;
    if (request) this.#requests.shift();
    this.#problem = undefined;
    if (ending.kind === "answered") {
      log(`Answered in run ${ending.run}.`);
      request?.resolve(ending);
    } else if (ending.kind === "stopped") {
      log("The turn was stopped.");
      request?.reject(new GraphError("cancelled", "The turn was stopped."));
    } else {
      this.#report(
        `A cycle of folders has stopped here: its budget of ${agent.max_cycle_turns} turns for one input is spent. Raise max_cycle_turns for more.`,
      );
    }
  }
}
