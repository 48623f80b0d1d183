import type { RunEvent } from "@graph/runtime";
import type { ServerContext } from "@modelcontextprotocol/server";

/** Clients give up on a call that is silent for long, and a model or a person may well be. */
const HEARTBEAT_MS = 1000;

const VERBS: Partial<Record<RunEvent["event"], string>> = {
  start: "started",
  done: "done",
  failure: "failed",
  retry: "retrying",
  skipped: "skipped",
  wait: "waits for a person",
  receiving: "waits for a signal",
};

/** Sends progress notifications for one call, if the client asked for them. Each has the run's id. */
export class Progress {
  readonly #request: ServerContext["mcpReq"];
  readonly #run: string;
  readonly #heartbeat: NodeJS.Timeout | undefined;
  #latest = "running";
  #count = 0;
  #position = 0;
  #isStopped = false;

  constructor({ mcpReq }: ServerContext, run: string) {
    this.#request = mcpReq;
    this.#run = run;
    if (this.isWanted) this.#heartbeat = setInterval(() => this.#send(), HEARTBEAT_MS);
  }

  get isWanted(): boolean {
    return this.#request._meta?.progressToken !== undefined;
  }

  /** What happens inside a node, such as in each of a map's thousand items, waits for the next heartbeat. */
  readonly onEvent = (event: RunEvent, { position }: { position: number }): void => {
    // A tool's own message may quote what a model gave it, which a gate has yet to judge.
    const what = event.event === "tool_progress" ? `${event.tool} is at work` : VERBS[event.event];
    if (what === undefined || !("node" in event)) return;
    // The holder's listener and the follower both tell of an event. One that is not stored has the last one's position.
    if (position < this.#position + Number(event.event !== "tool_progress")) return;
    this.#position = position;
    this.#latest = `${event.node}: ${what}`;
    if (event.event !== "tool_progress" && !event.node.includes("/")) this.#send();
  };

  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#heartbeat);
  }

  #send(): void {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined || this.#isStopped) return;
    const params = { progressToken, progress: ++this.#count, message: `${this.#latest} (run ${this.#run})` };
    // The client may have gone, which is no concern of the run's.
    this.#request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}
