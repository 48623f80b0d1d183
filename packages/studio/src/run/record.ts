import type { ErrorInfo, JournalEvent, Json, RunEvent, RunStatus } from "@graph/runtime";

export type VisitStatus = "running" | "waiting" | "done" | "kept" | "failed" | "skipped" | "stopped";

export interface Visit {
  task: number;
  /** `node`, `parent/child`, or `map/2`. */
  node: string;
  phase: VisitStatus;
  /** A fork has its outcome from the original, and did none of its work. */
  isKept?: boolean;
  /** On the record's `elapsed`. */
  startedAt: number;
  endedAt?: number;
  /** Its prompts, replies, tool calls and the like, in order. */
  events: JournalEvent[];
  /** The waits that are open, by call. */
  waits: Set<string>;
  /** The reply that is coming in. */
  text: string;
  reasoning: string;
  result?: Json;
  error?: ErrorInfo;
  choices: readonly string[];
  /** Where its failure was routed. */
  routedTo?: readonly string[];
  skipReason?: string;
}

const isStored = ({ event }: RunEvent): boolean => !/^(token|tool_progress|warning)$/.test(event);

/** What a run has done, visit by visit, from its events. It decides nothing: all that it says is in them. */
export class RunRecord {
  readonly visits = new Map<number, Visit>();
  readonly warnings = new Set<string>();
  status: RunStatus = "running";
  /** How many stored events it has heard. */
  length = 0;
  forkOf: string | undefined;
  /** Its events have stopped coming, and the stream is being tried again. */
  isLost = false;
  /** Milliseconds of work, as in a run's `workedMs`: without pauses, and without the time that nobody had the run. */
  elapsed = 0;
  #worked = 0;
  #lastAt: number | undefined;
  #isInCopy = false;
  /** A mock run of 0.1.0, whose calls do not say so. */
  #isUnmarkedMock = false;

  hear(heard: RunEvent): void {
    if (heard.event === "run_start")
      this.#isUnmarkedMock = heard.version === 1 && Boolean(heard.mock ?? heard.dryRun);
    const isOutcome = heard.event === "model_reply" || heard.event === "model_error";
    const event: RunEvent =
      isOutcome && this.#isUnmarkedMock && !this.#isInCopy ? { ...heard, isMock: true } : heard;
    this.#noteCopy(event);
    this.#keepTime(event);
    if (isStored(event)) this.length++;
    if (event.event === "run_start") this.forkOf = event.forkOf;
    else if (event.event === "run_pause") this.status = "paused";
    else if (event.event === "run_resume") this.status = "running";
    else if (event.event === "run_end") this.status = event.status;
    else if (event.event === "warning") this.warnings.add(event.message);
    else if ("task" in event) {
      const visit = this.#visitOf(event);
      hearVisit(visit, event, this.elapsed);
      if (event.event === "result" || event.event === "failure") visit.isKept = this.#isInCopy;
      else if (event.event === "start" || event.event === "retry") visit.isKept = false;
    }
  }

  /** A visit without an end of its own is as its run is. */
  statusOf({ phase, waits, isKept }: Visit): VisitStatus {
    if (phase === "done" && isKept) return "kept";
    if (phase !== "running" && waits.size === 0) return phase;
    if (this.status === "running") return waits.size > 0 ? "waiting" : "running";
    return this.status === "paused" ? "waiting" : "stopped";
  }

  forgetTokens(): void {
    for (const visit of this.visits.values()) Object.assign(visit, { text: "", reasoning: "" });
  }

  /** A fork begins with what it keeps, all at one instant. Among that, a resume only repeats a change of state. */
  #noteCopy(event: RunEvent): void {
    if (event.event === "run_start") this.#isInCopy = event.forkOf !== undefined;
    else if (event.at !== this.#lastAt || (event.event === "run_resume" && !event.set))
      this.#isInCopy = false;
  }

  #keepTime(event: RunEvent): void {
    const { event: name, at } = event;
    const isNewHolder = name === "run_resume" || name === "give_up" || (name === "cancel" && event.isForced);
    const isWork = this.status === "running" && !isNewHolder;
    this.elapsed = this.#worked + (isWork ? Math.max(0, at - (this.#lastAt ?? at)) : 0);
    // The time up to a token counts only once a stored event bears it out.
    if (!isStored(event)) return;
    this.#worked = this.elapsed;
    this.#lastAt = Math.max(this.#lastAt ?? 0, at);
  }

  #visitOf({ task, node }: { task: number; node: string }): Visit {
    let visit = this.visits.get(task);
    if (!visit) {
      visit = {
        task,
        node,
        phase: "running",
        startedAt: this.elapsed,
        events: [],
        waits: new Set(),
        text: "",
        reasoning: "",
        choices: [],
      };
      this.visits.set(task, visit);
    }
    return visit;
  }
}

function hearVisit(visit: Visit, event: Extract<RunEvent, { task: number }>, now: number): void {
  const update = (changes: Partial<Visit>): void => void Object.assign(visit, changes);
  const end = (phase: VisitStatus, more: Partial<Visit> = {}): void => {
    visit.waits.clear();
    update({ phase, endedAt: now, ...more });
  };
  if (event.event === "token") visit[event.kind] += event.text;
  else if (event.event !== "tool_progress") visit.events.push(event);

  if (event.event === "start" || event.event === "retry")
    update({ phase: "running", endedAt: undefined, error: undefined });
  else if (event.event.startsWith("model_")) update({ text: "", reasoning: "" });
  else if (event.event === "wait" || event.event === "receiving") visit.waits.add(event.call);
  else if (event.event === "answer") visit.waits.delete(event.call);
  else if (event.event === "result") update({ result: event.value });
  else if (event.event === "done")
    end("done", { choices: event.choice === undefined ? (event.route ?? []) : [event.choice] });
  else if (event.event === "failure") end("failed", { error: event.error });
  else if (event.event === "routed") update({ routedTo: event.to });
  else if (event.event === "skipped") end(visit.error ? "failed" : "skipped", { skipReason: event.reason });
  else if (event.event === "aborted" && !visit.error) end("stopped");
}

export interface Spent {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** Null once a model without a price has answered. */
  cost: number | null;
}

/** An evaluation had the answer in its cache. */
export const isCached = (event: JournalEvent): boolean => "cached" in event;

/** Counts as a run's `usage` does: a request that was lost is a call, and one that was turned away, kept or cached is none. */
export function spentBy(visits: Iterable<Visit>): Spent {
  const spent: Spent = { calls: 0, inputTokens: 0, outputTokens: 0, cost: 0 };
  for (const { events } of visits) {
    for (const event of events) {
      if (event.event === "model_call" && !event.isResend) spent.calls++;
      if (event.event !== "model_reply" && event.event !== "model_error") continue;
      if ("turnedAway" in event && !event.isResend) spent.calls--;
      if (isCached(event)) {
        spent.calls--;
        continue;
      }
      spent.inputTokens += event.usage?.inputTokens ?? event.inputTokens ?? 0;
      spent.outputTokens += event.usage?.outputTokens ?? 0;
      spent.cost = spent.cost === null || event.cost === null ? null : spent.cost + event.cost;
    }
  }
  return spent;
}

export const timeOf = ({ startedAt, endedAt }: Visit): number | undefined =>
  endedAt === undefined ? undefined : endedAt - startedAt;

/** What a visit put to a model or to a person. */
export const promptsOf = ({ events }: Visit): string[] =>
  events.flatMap((event) =>
    event.event === "prompt"
      ? event.text
      : event.event === "wait" && event.kind === "human"
        ? event.prompt
        : [],
  );

export const isWithin = (node: string, path: string): boolean => node === path || node.startsWith(`${path}/`);

/** The visits of a node, with those of its items and children. */
export function visitsWithin(record: RunRecord, path: string): Visit[] {
  return [...record.visits.values()].filter(({ node }) => isWithin(node, path));
}
