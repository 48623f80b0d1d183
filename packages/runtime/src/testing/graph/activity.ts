import type { RunEvent } from "../../events.ts";
import type { Activity } from "./skipping-clock.ts";
import type { StandIns } from "./stand-ins.ts";

/** What events do not tell. */
interface Unheard {
  isQueued(task: number): boolean;
  /** What the run is doing, if calls to real models decide that. */
  modelsState(): Activity["state"] | undefined;
}

/** Works out from a run's events whether it does anything that takes real time. */
export class RunActivity implements Activity {
  events = 0;
  readonly #standIns: StandIns;
  readonly #unheard: Unheard;
  #isRunning = false;
  /** By task, the visits that may do real work, each with its open waits and scripted calls. */
  readonly #visits = new Map<number, Set<string>>();

  constructor(standIns: StandIns, unheard: Unheard) {
    this.#unheard = unheard;
    this.#standIns = standIns;
  }

  get state(): Activity["state"] {
    if (!this.#isRunning) return "stopped";
    for (const [task, open] of this.#visits)
      if (open.size === 0 && !this.#unheard.isQueued(task)) return "working";
    return this.#unheard.modelsState() ?? "waiting";
  }

  onEvent(event: RunEvent): void {
    this.events++;
    if (event.event.startsWith("run_"))
      this.#isRunning = event.event === "run_start" || event.event === "run_resume";
    if (!("task" in event)) return;
    const open = this.#visits.get(event.task);
    switch (event.event) {
      case "start":
        if (this.#standIns.mayDoRealWork(event.node)) this.#visits.set(event.task, new Set());
        break;
      case "result":
      case "failure":
      case "aborted":
        this.#visits.delete(event.task);
        break;
      case "tool_call":
        if (!this.#standIns.isLive(event.tool)) open?.add(`call ${event.call}`);
        break;
      case "model_call":
        open?.add(`call ${event.call}`);
        break;
      case "model_reply":
      case "model_error":
      case "tool_result":
        open?.delete(`call ${event.call}`);
        break;
      case "wait":
        open?.add(event.id);
        break;
      case "receiving":
        open?.add("signal");
        break;
      case "answer":
        open?.delete(event.id);
        break;
    }
  }
}
