import { answerOf } from "@graph/server/internal";
import { GraphError } from "@graph/spec/errors";
import type { Catalog, Row, Turn } from "../folders/catalog.ts";
import { readFolders } from "../folders/history.ts";
import { Outputs } from "../folders/outputs.ts";
import type { Mind, Prepared } from "../turns/mind.ts";
import type { Followed } from "../turns/runs.ts";

export interface TurnContext {
  catalog: Catalog;
  settleMs: number;
  isOnCycle(): boolean;
  /** Reports finished files, so that the agents which watch their folders need not wait for them to settle. */
  published(paths: string[]): void;
  /** Milliseconds since the epoch, and never the same twice. */
  nextTime(): number;
}

/** Why a turn was cancelled. The next turn answers the input of an interrupted one. That of a stopped one is dropped. */
export type Reason = "interrupted" | "stopped";

export type Ending =
  { kind: "answered"; text: string; run: string; isCut: boolean } | { kind: Reason | "spent" | "empty" };

/** Failures that a second try would repeat, so the input counts as answered. Any other leaves it unanswered. */
const ANSWERED_BADLY = ["max-turns", "invalid-output", "answer-cut", "model-refused"];

/**
 * One turn: it reads the input folders, runs the agent and writes its output. Each step is safe to repeat after a
 * crash.
 */
export class FolderTurn {
  readonly controller = new AbortController();
  isAsked = false;
  run: string | undefined;
  readonly #mind: Mind;
  readonly #context: TurnContext;

  constructor(mind: Mind, context: TurnContext) {
    this.#mind = mind;
    this.#context = context;
  }

  /** A turn that was asked for happens even if the folders have nothing new. Throws if it fails. */
  async begin(asked?: { message: string | undefined }): Promise<Ending> {
    const [mind, { catalog }, { signal }] = [this.#mind, this.#context, this.controller];
    const { name } = mind.agent;
    let inputs: Row[] | undefined;
    this.isAsked = asked !== undefined;
    try {
      const read = await readFolders(mind.agent, catalog, await mind.room(signal));
      inputs = read.inputs;
      const ids = inputs.map(({ id }) => id);
      if (!asked && inputs.length === 0) return { kind: "empty" };
      const run = crypto.randomUUID();
      const origin = asked ? run : this.#originOf(inputs, run);
      if (origin === undefined) {
        catalog.markAnswered(ids);
        return { kind: "spent" };
      }
      if (asked?.message) read.conversation.latest.push({ role: "user", text: asked.message });
      const prepared = await mind.prepare(read.conversation, signal);
      signal.throwIfAborted();
      const { pattern, loaded } = prepared;
      const turn = {
        run,
        time: this.#context.nextTime(),
        inputs: ids,
        place: read.place,
        origin,
        loaded,
        pattern,
      };
      catalog.setTurn(name, turn);
      return await this.#finish(turn, prepared);
    } catch (error) {
      if (!signal.aborted || this.run !== undefined) throw error;
      if (signal.reason === "stopped")
        catalog.markAnswered((inputs ?? catalog.pending(name, -1)).map(({ id }) => id));
      return { kind: signal.reason };
    }
  }

  /** Goes on with a turn that an earlier leader began. */
  resume(turn: Turn): Promise<Ending> {
    return this.#finish(turn);
  }

  /**
   * The outside input that this turn is counted against, for `max_cycle_turns`. New input from outside starts the count
   * `fresh`. Undefined if the agent has no turn left for any of the inputs.
   */
  #originOf(inputs: readonly Row[], fresh: string): string | undefined {
    const { name, max_cycle_turns: most } = this.#mind.agent;
    const origins = inputs.map(({ origin }) => origin).reverse();
    if (origins.includes(null)) return fresh;
    const isOnCycle = this.#context.isOnCycle();
    return (
      origins.find(
        (origin) => !isOnCycle || this.#context.catalog.turnsSpent(origin as string, name) < most,
      ) ?? undefined
    );
  }

  async #finish(turn: Turn, prepared?: Prepared): Promise<Ending> {
    const [{ agent, runs }, { catalog }, { signal }] = [this.#mind, this.#context, this.controller];
    const outputs = new Outputs(agent, catalog, turn);
    this.run = turn.run;
    let result: Followed | undefined;
    let refusal: unknown;
    try {
      if (turn.staged === undefined) {
        const hasEnded =
          !prepared && !["running", "paused"].includes((await runs.runtime.get(turn.run)).status);
        if (!hasEnded)
          outputs.open(
            agent.graph ? (prepared?.graph.plan ?? (await runs.runtime.plan(turn.run))) : undefined,
          );
        result = await runs.follow(
          { id: turn.run, signal, onEvent: (event) => outputs.write(event) },
          prepared && { ...prepared, namespace: "agents" },
        );
        if (result.ok) outputs.finish(answerOf(result.output));
      }
    } catch (error) {
      // The run is safe, and the turn is taken up again later.
      if (GraphError.is(error) && /^(closed|store-|lease-lost)/.test(error.code)) throw error;
      refusal = error;
    } finally {
      outputs.close();
    }

    const events =
      result && !agent.graph && agent.tools.length > 0 ? await runs.runtime.events(turn.run) : [];
    const text = result?.ok ? answerOf(result.output) : "";
    const paths = outputs.writeToolResults(events);
    outputs.stage(text);
    // A cancel that did not come from here is a person's, who wants no second try.
    const reason: Reason = signal.aborted ? signal.reason : prepared ? "stopped" : "interrupted";
    const hasAnswer = result?.ok || turn.staged !== undefined;
    const isDone =
      hasAnswer ||
      (result?.status === "cancelled"
        ? reason === "stopped"
        : ANSWERED_BADLY.includes(result?.error?.code ?? ""));
    catalog.transaction(() => {
      paths.push(...outputs.publish());
      catalog.setTurn(agent.name, undefined);
      if (isDone) catalog.markAnswered(turn.inputs);
      if (isDone) catalog.unload(`folders ${agent.name}`, turn.loaded);
      if ((isDone || paths.length > 0) && this.#context.isOnCycle())
        catalog.spendTurn(turn.origin, agent.name);
    });
    this.#context.published(paths);

    if (hasAnswer) return { kind: "answered", text, run: turn.run, isCut: result?.isCut ?? false };
    if (result?.status === "cancelled") return { kind: reason };
    // The leader died before the run was stored, or the run has been pruned.
    if (!prepared && Object(refusal).code === "unknown-run") return { kind: "empty" };
    throw (
      refusal ??
      new GraphError(result?.error?.code ?? "run-failed", `${result?.error?.message} (run ${turn.run})`)
    );
  }
}
