import { getMember, type Json } from "@graph/spec/json";
import type { Change, JournalEvent, PromptEvent } from "../events.ts";
import type { Call, NamedCall } from "./record.ts";

type Ending = Omit<Call, "tool" | "args">;

const UNKNOWN: Ending = {
  outcome: "unknown",
  error:
    "The outcome is unknown: the call was interrupted, and may have taken effect. Check before you make it again.",
};
const NOT_MADE: Ending = { outcome: "not-made", error: "The call was not made, since nobody approved it." };

interface Logged extends Pick<NamedCall, "id" | "tool" | "args"> {
  node: string;
  ending: Ending;
}

/** A visit that made a choice or a write of its own. */
export interface Finished {
  node: string;
  choice: Json;
  writes: readonly Change[];
}

/** What has happened in a run that its thread must know of. It needs only the events, so it also does without a replay. */
export class TurnLog {
  /** By path, the first prompt of each node, in order. */
  readonly prompts: Map<string, PromptEvent> = new Map();
  /** By path, the latest choice of each node that has finished, or null. */
  readonly choices: Map<string, Json> = new Map();
  readonly finished: Finished[] = [];
  /** The paths of the nodes whose `when` did not hold the last time. */
  readonly passedOver: Set<string> = new Set();
  hasFailures = false;
  readonly #run: string;
  /** By idempotency key: a call that is made again is the same call. */
  readonly #calls = new Map<string, Logged>();
  readonly #open = new Map<string, Logged>();

  constructor(run: string) {
    this.#run = run;
  }

  hear(event: JournalEvent): void {
    if (event.event === "result") {
      const { node, value, writes = [] } = event;
      const choice = getMember(value, "choice");
      this.choices.set(node, choice);
      if (choice !== null || writes.length > 0) this.finished.push({ node, choice, writes });
    } else if (event.event === "condition" && event.holds) this.passedOver.delete(event.node);
    else if (event.event === "condition") {
      this.choices.set(event.node, false);
      this.passedOver.add(event.node);
    } else if (event.event === "failure" || event.event === "wake") this.hasFailures = true;
    else if (event.event === "prompt" && !this.prompts.has(event.node)) this.prompts.set(event.node, event);
    if (!("call" in event)) return;
    const place = `${event.task}:${event.call}`;
    if (event.event === "tool_call") {
      const { node, tool, args, key: id = `${this.#run}:${place}` } = event;
      const call = this.#calls.get(id) ?? { id, node, tool, args, ending: UNKNOWN };
      this.#calls.set(id, call);
      this.#open.set(place, call);
    }
    const call = this.#open.get(place);
    // Whatever becomes of a repeat, the first has had its effect.
    if (!call || "result" in call.ending) return;
    if (event.event === "tool_call") call.ending = UNKNOWN;
    else if (event.event === "wait") call.ending = NOT_MADE;
    else if (event.event === "answer") call.ending = event.value.choice === "approve" ? UNKNOWN : NOT_MADE;
    else if (event.event === "tool_result") {
      const { value: result = null, error } = event;
      call.ending = error
        ? { error: error.message, ...(error.code === "rejected" && { outcome: "rejected" }) }
        : { result };
    }
  }

  /** In the order that they began. `isWanted` is given the path of the node that made each. */
  calls(isWanted: (node: string) => boolean = () => true): NamedCall[] {
    return [...this.#calls.values()].flatMap(({ node, ending, ...call }) =>
      isWanted(node) ? { ...call, ...ending } : [],
    );
  }
}
