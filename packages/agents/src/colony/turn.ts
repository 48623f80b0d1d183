import { dirname } from "node:path";
import { errorInfo, GraphError } from "@graph/spec/errors";
import { mediaTypeOf } from "../context/media.ts";
import type { Row, Turn } from "../folders/catalog.ts";
import { readFolders } from "../folders/history.ts";
import { FOLDERS } from "../routes/routed-texts.ts";
import type { Mind, Prepared } from "../turns/mind.ts";
import type { Ending, TurnContext } from "./context.ts";
import { Interruption } from "./interruption.ts";
import { NAMESPACE } from "./turn-media.ts";
import { TurnRun } from "./turn-run.ts";

/** One turn: it chooses its inputs, reads the folders and runs the agent. */
export class FolderTurn {
  readonly controller = new AbortController();
  run: string | undefined;
  readonly #mind: Mind;
  readonly #context: TurnContext;
  /** Only a model's turn has one, and only if the next turn would take the new input along with its own. */
  #interruption: Interruption | undefined;
  readonly #hush = new AbortController();
  #hearing: Promise<void> = Promise.resolve();

  constructor(mind: Mind, context: TurnContext) {
    this.#mind = mind;
    this.#context = context;
  }

  /** Speech ends at once, also in a turn that goes on. A recording counts only once words have been heard in it. */
  interruptFor(inputs: readonly { path: string; hash: string }[]): void {
    const [{ router, mediaModels }, { signal }] = [this.#mind, this.controller];
    // A camera's frames would never let an answer be spoken to its end.
    const counted = inputs.filter(
      ({ path }) => !(mediaModels.speak && mediaTypeOf(path)?.startsWith("image/")),
    );
    if (counted.some(({ path }) => router.jobFor(path) !== "transcribe")) return void this.#interrupt();
    this.#hearing = this.#hearing.then(async () => {
      for (const { path: reference, hash } of counted) {
        if (this.#hush.signal.aborted || this.#mind.leaving.aborted) return;
        const read = router.read({ reference, hash, scope: FOLDERS }, { namespace: NAMESPACE, signal });
        // The turn that takes the file deals with a failure.
        const text = await read.catch(() => undefined);
        if (text === undefined) return;
        if (text !== "") this.#interrupt();
      }
    });
  }

  #interrupt(): void {
    this.#hush.abort();
    this.#interruption?.ask();
  }

  /** A turn that was asked for happens even if the folders have nothing new. One with a message takes no files. */
  async begin(asked?: { message: string | undefined }): Promise<Ending> {
    const [mind, { catalog, recovery }, { signal }] = [this.#mind, this.#context, this.controller];
    const { name, graph: isGraph } = mind.agent;
    const most = asked?.message ? 0 : recovery.most;
    const [first] = catalog.pending(name, Math.min(most, 1));
    if (isGraph && first?.failure?.turn) return this.#retry(first.failure.turn);
    if (most === Infinity) this.#interruption = new Interruption(() => this.controller.abort("interrupted"));
    let inputs: Row[] | undefined;
    try {
      const { graph, ...needs } = await mind.needs(signal);
      const routing = { router: mind.router, namespace: NAMESPACE, signal };
      const read = await readFolders(mind.agent, catalog, {
        ...needs,
        ...routing,
        most,
        withheld: recovery.withheld,
      });
      for (const path of read.silent) mind.log(`No speech was heard in "${path}".`);
      for (const path of read.changed) this.#context.unsettled(path);
      if (read.unreadable) return this.#refuse([read.unreadable.row], read.unreadable.error);
      inputs = read.inputs;
      const ids = inputs.map(({ id }) => id);
      const hasMore = catalog.pending(name, Math.min(most, 1)).length > 0;
      if (inputs.length === 0 && (!asked || hasMore)) return { kind: "empty" };
      const run = crypto.randomUUID();
      const origin = asked ? run : this.#originOf(inputs, run);
      if (origin === undefined) {
        catalog.markAnswered(ids);
        return { kind: "spent" };
      }
      if (asked?.message) read.conversation.latest.push({ role: "user", text: asked.message });
      const prepared = await mind.prepare(read.conversation, signal, graph);
      signal.throwIfAborted();
      const { pattern, loaded } = prepared;
      const time = this.#context.nextTime();
      const { place, untried } = read;
      const turn = { run, time, inputs: ids, place, origin, loaded, pattern, untried };
      catalog.setTurn(name, turn);
      return await this.#finish(turn, prepared);
    } catch (error) {
      if (this.run !== undefined) throw error;
      if (signal.aborted) {
        if (signal.reason === "stopped")
          catalog.markAnswered((inputs ?? catalog.pending(name, most)).map(({ id }) => id));
        return { kind: signal.reason };
      }
      // It has no file for a graph that needs one.
      if (isGraph && inputs?.length && GraphError.is(error) && error.code === "invalid-input")
        return this.#refuse(inputs, error);
      // Any other input can be shortened to fit.
      const exempt = inputs?.findLast(({ path }) => mind.agent.excluded_from_summary.includes(dirname(path)));
      if (exempt && GraphError.is(error) && error.code === "too-large") return this.#refuse([exempt], error);
      throw error;
    }
  }

  /** Goes on with a turn that an earlier leader began, or that has waited for an outage to end. */
  resume(turn: Turn): Promise<Ending> {
    return this.#finish(turn);
  }

  /** A graph's input goes on in the run that failed, which repeats nothing that had finished. */
  #retry(failed: Turn): Promise<Ending> {
    const { catalog, nextTime } = this.#context;
    const { name } = this.#mind.agent;
    // A turn of 0.1.0 may have had several.
    const inputs = catalog
      .pending(name, failed.inputs.length)
      .filter(({ failure }) => failure?.turn?.run === failed.run);
    const place = Math.max(...inputs.map((input) => input.place));
    const turn = { ...failed, time: nextTime(), inputs: inputs.map(({ id }) => id), place, hasFailed: true };
    catalog.setTurn(name, turn);
    return this.#finish(turn);
  }

  /** Sets aside inputs that no run can be started for. */
  #refuse(inputs: Row[], thrown: unknown): Ending {
    const { code, message } = errorInfo(thrown, "unreadable-file");
    this.#context.catalog.setAside(this.#mind.agent.name, inputs, { code, message });
    this.#context.recovery.settle();
    const paths = inputs.map(({ path }) => path);
    return { kind: "failed", verdict: "set-aside", error: { code, message }, paths };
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

  #finish(turn: Turn, prepared?: Prepared): Promise<Ending> {
    this.run = turn.run;
    return new TurnRun(this.#mind, this.#context, turn, {
      signal: this.controller.signal,
      hush: this.#hush.signal,
      onEvent: (event) => this.#interruption?.hear(event),
    }).finish(prepared);
  }
}
