import { makePrivateFolder } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { foldersOf } from "../config/agent.ts";
import { AnswersSize } from "../folders/answers-size.ts";
import type { Row } from "../folders/catalog.ts";
import { makeOutputsPrivate } from "../folders/outputs.ts";
import { FolderScanner, historyFolders } from "../folders/scanner.ts";
import { Watch } from "../folders/watch.ts";
import type { AgentStatus } from "../socket/client.ts";
import { Sources } from "../sources/sources.ts";
import type { Mind } from "../turns/mind.ts";
import type { Ending, TurnContext } from "./context.ts";
import { Recovery } from "./recovery.ts";
import { FolderTurn } from "./turn.ts";

interface Request {
  message: string | undefined;
  /** The place of the last input that came before it. */
  after: number;
  resolve(reply: { text: string; run: string }): void;
  reject(error: unknown): void;
}

/** Runs one agent on its folders: one turn at a time, for as long as they hold unanswered input. */
export class AgentRunner {
  readonly mind: Mind;
  readonly #context: TurnContext;
  readonly #settleMs: number;
  readonly #scanner: FolderScanner;
  readonly #answersSize: AnswersSize;
  readonly #requests: Request[] = [];
  #sources: Sources | undefined;
  #watch: Watch | undefined;
  #scanning: Promise<unknown> = Promise.resolve();
  #working: Promise<void> | undefined;
  #current: { turn: FolderTurn; ended: Promise<Ending> } | undefined;
  #interruptions = 0;
  /** Why its last turn failed, or was not taken. */
  #problem: string | undefined;
  /** Set while it waits for an outage to end. Anything new has it try at once. */
  #retryTimer: NodeJS.Timeout | undefined;
  #hasFailed = false;
  #isOpen = false;

  constructor(
    mind: Mind,
    { settleMs, ...context }: Omit<TurnContext, "recovery" | "unsettled"> & { settleMs: number },
  ) {
    this.mind = mind;
    this.#settleMs = settleMs;
    this.#context = {
      ...context,
      recovery: new Recovery(Boolean(mind.agent.graph)),
      unsettled: (path) => this.#watch?.touch(path),
    };
    this.#scanner = new FolderScanner(mind.agent, context.catalog, mind.log);
    this.#answersSize = new AnswersSize(mind.agent, mind.log);
  }

  /** Never rejects: an agent that cannot start says why in its status. */
  async open(): Promise<void> {
    const { agent, log } = this.mind;
    const settleMs = this.#settleMs;
    const opening = async (): Promise<void> => {
      const needed = foldersOf(agent).filter(
        (folder) => folder !== agent.tool_output || agent.tools.length > 0,
      );
      for (const folder of needed) makePrivateFolder(folder);
      makeOutputsPrivate(agent, this.#context.catalog);
      const watched = historyFolders(agent).filter((folder) => needed.includes(folder));
      this.#watch = new Watch(
        watched,
        settleMs,
        {
          onSettled: (paths) => this.note(paths),
          onOthers: (paths) => this.#scan(() => this.#scanner.passOver(paths)),
        },
        log,
      );
      await this.#watch.ready;
      for (const path of await this.#scanner.scan(settleMs)) this.#watch.touch(path);
      this.#isOpen = true;
      this.#sources = this.#openSources();
    };
    this.#scanning = opening().catch((error) => this.#report(`It cannot start: ${messageOf(error)}`));
    await this.#scanning;
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get sources(): Sources | undefined {
    return this.#sources;
  }

  async status(): Promise<AgentStatus> {
    const { name, unavailable } = this.mind.agent;
    const run = this.#current?.turn.run;
    const { runs } = this.mind;
    const [notices, waiting, chats] = await Promise.all([
      this.#answersSize.measure(),
      run ? runs.waiting(run) : [],
      Promise.all(
        runs.open
          .filter((id) => id !== run)
          .map(async (id) => ({ run: id, waiting: await runs.waiting(id) })),
      ),
    ]);
    const setAside = this.#context.catalog.allSetAside(name).map(({ path, failure }) => ({
      path,
      problem: failure?.message ?? "",
      run: failure?.turn?.run,
    }));
    const resting = unavailable || !this.#isOpen || this.#hasFailed ? "failed" : "idle";
    const isWaiting = [{ waiting }, ...chats].some((each) => each.waiting.length > 0);
    const state = isWaiting ? "waiting" : this.#current || chats.length > 0 ? "working" : resting;
    const pending = this.#context.catalog.countPending(name);
    const sources = this.#sources?.status;
    return {
      name,
      state,
      pending,
      setAside,
      run,
      waiting,
      chats,
      sources,
      notices: notices.length > 0 ? notices : undefined,
      problem: unavailable ?? this.#problem,
    };
  }

  note(paths: string[], interrupts = true): void {
    this.#scan(async () => {
      const inputs = await this.#scanner.note(paths);
      if (inputs.length === 0) return;
      // New input interrupts a model's turn, but only so often, or a steady flow would never get an answer.
      if (interrupts && this.#interruptions < this.mind.agent.max_interruptions)
        this.#current?.turn.interruptFor(inputs);
      this.wake();
    });
  }

  wake(): void {
    this.#hasFailed = false;
    this.#resume();
  }

  /** Puts inputs that were set aside back in the queue, and gives their paths. */
  retry(choose: (setAside: Row[]) => Row[], isFresh = false): string[] {
    const [{ catalog }, { name }] = [this.#context, this.mind.agent];
    const chosen = choose(catalog.allSetAside(name));
    catalog.transaction(() => {
      for (const input of chosen) catalog.requeue(name, input, isFresh);
    });
    this.wake();
    return chosen.map(({ path }) => path);
  }

  /** Each request gets a turn of its own, and that turn's answer. */
  ask(message: string | undefined): Promise<{ text: string; run: string }> {
    return new Promise((resolve, reject) => {
      if (!this.#isOpen) throw new GraphError("agent-failed", this.#problem ?? "The agent is not running.");
      this.#requests.push({ message, after: this.#context.catalog.lastPlace(), resolve, reject });
      this.wake();
    });
  }

  /** False if there was no turn to stop. */
  async stop(): Promise<boolean> {
    // A turn that waits for an outage to end is taken up, so that it can be ended.
    if (!this.#current && this.#context.catalog.turn(this.mind.agent.name)) {
      this.wake();
      await Promise.resolve();
    }
    const current = this.#current;
    current?.turn.controller.abort("stopped");
    await current?.ended.catch(() => {});
    return current !== undefined;
  }

  /**
   * The turn is left for the next leader, or the changed agent, to resume. Only on a reload is a model's turn cancelled,
   * and its input stays unanswered. A graph's run then goes on, so its mind is the caller's to close.
   */
  async close(isShutdown: boolean): Promise<void> {
    this.#isOpen = false;
    clearTimeout(this.#retryTimer);
    const { agent, runs } = this.mind;
    const goesOn = !isShutdown && Boolean(agent.graph);
    this.mind.leave();
    const abandoned = isShutdown && this.mind.close();
    if (goesOn) runs.leave();
    if (!goesOn || runs.open.length === 0) this.#current?.turn.controller.abort("interrupted");
    await Promise.all([
      abandoned,
      this.#sources?.close(),
      this.#watch?.close(),
      this.#scanning,
      this.#working,
    ]);
    if (!goesOn) await this.mind.close();
    const problem = isShutdown ? "The leader has shut down." : "A reload has changed or removed the agent.";
    for (const request of this.#requests.splice(0)) request.reject(new GraphError("closed", problem));
  }

  #openSources(): Sources {
    const [{ catalog, nextTime, dir, keptRuns, watchersOf }, { agent, log }] = [this.#context, this.mind];
    return new Sources(agent, {
      ...{ dir, catalog, nextTime, keptRuns, watchersOf, log },
      enter: (path, interrupts) => {
        this.note([path], interrupts);
        return this.#scanning;
      },
      isInTurn: () => this.#current !== undefined,
    });
  }

  #scan(work: () => Promise<void>): void {
    this.#scanning = this.#scanning
      .then(() => (this.#isOpen ? work() : undefined))
      .catch((error) => this.#report(messageOf(error)));
  }

  #report(problem: string): void {
    this.#problem = problem;
    this.mind.log(problem);
  }

  async #work(): Promise<void> {
    const { catalog, recovery } = this.#context;
    const { name } = this.mind.agent;
    // Yields once, so that `wake` has set `#working` before this can clear it.
    await Promise.resolve();
    while (this.#isOpen && (this.#requests.length > 0 || !this.#retryTimer)) {
      try {
        this.#sources?.beforeTurn();
        const [begun, [input], [first]] = [catalog.turn(name), catalog.pending(name, 1), this.#requests];
        if (!begun && !first && !input) {
          recovery.settle();
          break;
        }
        // A message waits for the files that came before it.
        const request = begun || (first?.message && input && input.place <= first.after) ? undefined : first;
        const turn = new FolderTurn(this.mind, this.#context);
        this.#current = { turn, ended: begun ? turn.resume(begun) : turn.begin(request) };
        this.#ended(await this.#current.ended, request);
      } catch (error) {
        if (this.#isOpen) this.#wait(error);
      }
      this.#current = undefined;
    }
    this.#current = this.#working = undefined;
  }

  #ended(ending: Ending, request: Request | undefined): void {
    const { log, agent } = this.mind;
    this.#interruptions =
      ending.kind === "interrupted" || (ending.kind === "answered" && ending.isHushed)
        ? this.#interruptions + 1
        : 0;
    if (ending.kind === "interrupted" || ending.kind === "empty") return;
    if (ending.kind === "failed") {
      this.#failed(ending, request);
      return;
    }
    if (request) this.#requests.shift();
    this.#problem = undefined;
    this.#hasFailed = false;
    if (ending.kind === "answered") {
      log(`Answered in run ${ending.run}.${ending.isHushed ? " Its speech was cut short." : ""}`);
      void this.#answersSize.measure();
      const { isHushed: _, ...reply } = ending;
      request?.resolve(reply);
    } else if (ending.kind === "stopped") {
      log("The turn was stopped.");
      request?.reject(new GraphError("cancelled", "The turn was stopped."));
    } else {
      this.#report(
        `A cycle of folders has stopped here: its budget of ${agent.max_cycle_turns} turns for one input is spent. Raise max_cycle_turns for more.`,
      );
    }
  }

  #failed(
    { verdict, error: { code, message }, paths }: Extract<Ending, { kind: "failed" }>,
    request: Request | undefined,
  ): void {
    const error = new GraphError(code, message);
    if (verdict === "wait") {
      this.#wait(error);
      return;
    }
    this.#hasFailed = true;
    if (request) this.#requests.shift()?.reject(error);
    if (paths.length === 0) this.#report(`The turn failed. ${message}`);
    else if (verdict === "set-aside")
      this.#report(`The turn failed, and ${paths.join(", ")} is set aside. ${message}`);
    else if (verdict === "again")
      this.mind.log(`A turn is taken again in parts, to find what made it fail. ${message}`);
  }

  /** For a failure that is no input's fault. */
  #wait(error: unknown): void {
    const problem = `The turn failed. ${messageOf(error)}`;
    if (this.#problem !== problem) this.#report(problem);
    this.#hasFailed = true;
    this.#interruptions = 0;
    this.#requests.shift()?.reject(error);
    clearTimeout(this.#retryTimer);
    if (this.#isOpen)
      this.#retryTimer = setTimeout(() => this.#resume(), this.#context.recovery.nextWaitMs());
  }

  #resume(): void {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    this.#working ??= this.#work();
  }
}
