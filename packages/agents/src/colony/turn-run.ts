import { basename } from "node:path";
import type { JournalEvent } from "@graph/runtime";
import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import type { Turn } from "../folders/catalog.ts";
import { Outputs } from "../folders/outputs.ts";
import { BadInput } from "../models/media-model.ts";
import { causeOf } from "../turns/causes.ts";
import { answerWithMedia } from "../turns/graph-media.ts";
import type { Mind, Prepared } from "../turns/mind.ts";
import type { Followed, Following } from "../turns/runs.ts";
import type { Ending, TurnContext } from "./context.ts";
import type { Verdict } from "./recovery.ts";
import { NAMESPACE, type Signals, TurnMedia } from "./turn-media.ts";

const RUN_GONE: ErrorInfo = {
  code: "unknown-run",
  message: "Its run is no longer in the store, so what it had done is not known. Retry it with --fresh.",
};

/** How far a run got here. */
interface Attempt {
  result?: Followed;
  /** Why it could not be started or followed. */
  refusal?: unknown;
  /** False if it had ended already, and was only looked at. */
  wasTried: boolean;
}

type Outcome = Exclude<Ending, { kind: "failed" }> | { kind: "failed"; verdict: Verdict; error: ErrorInfo };

/** Follows a turn's run, and records what came of it. Each step is safe to repeat after a crash. */
export class TurnRun {
  readonly #mind: Mind;
  readonly #context: TurnContext;
  readonly #turn: Turn;
  readonly #outputs: Outputs;
  readonly #media: TurnMedia;
  readonly #following: Omit<Following, "id">;

  constructor(mind: Mind, context: TurnContext, turn: Turn, following: Omit<Following, "id"> & Signals) {
    this.#mind = mind;
    this.#context = context;
    this.#turn = turn;
    this.#following = following;
    this.#outputs = new Outputs(mind.agent, context.catalog, turn);
    this.#media = new TurnMedia(mind, context.catalog, turn, this.#outputs, following);
  }

  /** Without `prepared`, the run was begun earlier. */
  async finish(prepared?: Prepared): Promise<Ending> {
    const [{ agent, runs }, turn] = [this.#mind, this.#turn];
    const outcome: Outcome =
      turn.staged === undefined
        ? await this.#attempt(prepared)
            .then((attempt) => this.#outcomeOf(attempt, prepared !== undefined))
            .finally(() => this.#media.abandon())
        : { kind: "answered", text: "", run: turn.run, isCut: false };
    const paths = this.#context.catalog.byIds(turn.inputs).map(({ path }) => path);
    const ending = outcome.kind === "failed" ? { ...outcome, paths } : outcome;
    const isStored = (await runs.statusOf(turn.run)) !== undefined;
    if (ending.kind === "failed" && isStored && (ending.verdict === "wait" || ending.verdict === "resume")) {
      this.#outputs.stage("");
      this.#context.catalog.setTurn(agent.name, { ...turn, hasFailed: true });
    } else
      this.#record(ending, isStored, isStored && !agent.graph ? await runs.runtime.events(turn.run) : []);
    return ending;
  }

  async #attempt(prepared: Prepared | undefined): Promise<Attempt> {
    const [{ agent, runs }, turn, outputs] = [this.#mind, this.#turn, this.#outputs];
    const { signal, onEvent } = this.#following;
    const status = prepared ? "running" : await runs.statusOf(turn.run);
    const resumes =
      status === "failed" && !signal.aborted && this.#isHeld() && this.#context.recovery.mayResume;
    const wasTried = resumes || status === "running" || status === "paused";
    try {
      if (wasTried) {
        const plan = prepared?.graph.plan ?? (await runs.runtime.plan(turn.run));
        outputs.open(agent.graph ? plan : undefined);
        this.#media.open(plan);
      }
      const hear: Following["onEvent"] = (event, run) => {
        onEvent(event, run);
        outputs.write(event);
        this.#media.hear(event);
      };
      const result = await runs.follow(
        { id: turn.run, signal, onEvent: hear },
        prepared ? { ...prepared, namespace: NAMESPACE } : resumes ? "resume" : wasTried ? "join" : "look",
      );
      if (result.ok) outputs.finish(answerWithMedia(result.output).text);
      return { result, wasTried };
    } catch (refusal) {
      // The run is safe, and the turn is taken up again later.
      if (GraphError.is(refusal) && /^(closed|store-|lease-lost)/.test(refusal.code)) throw refusal;
      if (!GraphError.is(refusal) && (await runs.statusOf(turn.run))) throw refusal;
      return { refusal, wasTried };
    } finally {
      outputs.close();
    }
  }

  /** Whether a failed run is to go on. A model's is begun anew after a reload or a restart, which may change the agent. */
  #isHeld(): boolean {
    const [{ catalog, recovery }, { run, inputs, hasFailed }] = [this.#context, this.#turn];
    const left = catalog.byIds(inputs).length;
    return this.#mind.agent.graph
      ? hasFailed === true && left > 0
      : recovery.held === run && left === inputs.length;
  }

  async #outcomeOf({ result, refusal, wasTried }: Attempt, isNew: boolean): Promise<Outcome> {
    const [{ agent }, turn, { signal }] = [this.#mind, this.#turn, this.#following];
    if (result?.ok) return this.#answered(result);
    if (result?.status === "cancelled") {
      if (signal.aborted && !agent.graph) return { kind: signal.reason };
      // A cancel that did not come from here is a person's, who wants no second try. Only a model's turn can have been
      // interrupted by a leader that then died.
      return { kind: agent.graph || wasTried ? "stopped" : "interrupted" };
    }

    const error = result?.error ?? errorInfo(refusal, "run-failed");
    const { code } = error;
    const message = result ? `${error.message} (run ${turn.run})` : error.message;
    const failed = (verdict: Verdict): Outcome => ({ kind: "failed", verdict, error: { code, message } });
    if (!isNew && !result && code === "unknown-run") {
      // Unless it is known to have run, the leader died before the run was stored.
      if (!(agent.graph && turn.hasFailed)) return { kind: "empty" };
      return { kind: "failed", verdict: "set-aside", error: RUN_GONE };
    }
    const left = this.#context.catalog.byIds(turn.inputs).length;
    if (signal.reason === "stopped") return failed("set-aside");
    if (!isNew && !agent.graph && !(result && (wasTried || this.#isHeld()))) return { kind: "interrupted" };
    if (left === 0) return wasTried ? failed("again") : { kind: "empty" };
    // Before there is a run, only the graph's check of its input is about the input.
    if (isNew && !result && !["invalid-input", "too-large"].includes(code)) return failed("wait");
    const verdict = await this.#judge(error, { result, wasTried }, left);
    return failed(signal.reason === "stopped" ? "set-aside" : verdict);
  }

  /** If a model for speech or pictures is down, this throws, and the turn is taken up again with the text that it has. */
  async #answered({ output, isCut }: Followed): Promise<Outcome> {
    try {
      const isHushed = !(await this.#media.finish(output));
      return { kind: "answered", text: answerWithMedia(output).text, run: this.#turn.run, isCut, isHushed };
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      return { kind: "failed", verdict: "set-aside", error: { code: error.code, message: error.message } };
    }
  }

  async #judge(error: ErrorInfo, { result, wasTried }: Attempt, inputs: number): Promise<Verdict> {
    const [mind, { run, untried = [] }] = [this.#mind, this.#turn];
    const { call, probe } = result ? await mind.runs.failedCall(run, error, this.#following.signal) : {};
    const cause = causeOf(error, call);
    const verdict = await this.#context.recovery.judge({ run, cause, probe, wasTried, inputs, untried });
    // A run keeps its graph, so a wrong address that has been mended in the file would hold up the agent for good.
    return verdict === "wait" && (await mind.hasChangedSince(run)) ? "set-aside" : verdict;
  }

  #record(ending: Ending, isStored: boolean, events: readonly JournalEvent[]): void {
    const [{ agent }, turn, outputs] = [this.#mind, this.#turn, this.#outputs];
    const { catalog, recovery } = this.#context;
    const paths = outputs.writeToolResults(events);
    outputs.stage(ending.kind === "answered" ? ending.text : "");
    const isAnswered = ending.kind === "answered" || ending.kind === "stopped";
    const isSetAside = ending.kind === "failed" && ending.verdict === "set-aside";
    catalog.transaction(() => {
      const files = outputs.publish();
      if (ending.kind === "answered") ending.files = files.filter((path) => basename(path) !== turn.staged);
      paths.push(...files);
      catalog.setTurn(agent.name, undefined);
      if (isAnswered) catalog.markAnswered(turn.inputs);
      if (ending.kind === "answered")
        for (const id of recovery.withheld) catalog.withheld(agent.name).add(String(id));
      if (isSetAside) {
        const failure = { ...ending.error, ...((isStored || turn.hasFailed) && { turn }) };
        catalog.setAside(agent.name, catalog.byIds(turn.inputs), failure);
      }
      if (isAnswered || isSetAside) catalog.unload(`folders ${agent.name}`, turn.loaded);
      if ((isAnswered || paths.length > 0) && this.#context.isOnCycle())
        catalog.spendTurn(turn.origin, agent.name);
    });
    if (isAnswered) recovery.settle(turn.inputs.length);
    else if (isSetAside) recovery.settle();
    this.#context.published(paths);
  }
}
