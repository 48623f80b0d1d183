import type { Listener, RunEvent, RunResult } from "@graph/runtime";
import type { DriveFlags } from "../flags.ts";
import { valueText } from "../print/format.ts";
import { print, printJson, warn } from "../print/streams.ts";
import { LiveView } from "./live-view.ts";
import { plainView } from "./plain-view.ts";
import { TokenView } from "./token-view.ts";
import type { View } from "./view.ts";

const printLine = (value: unknown): void => print(JSON.stringify(value));

/** Prints a run's events and its result in the ways that the flags and the terminal call for. */
export class Reporter {
  readonly #flags: DriveFlags;
  readonly #views: View[] = [];
  readonly #chunks: Listener | undefined;
  readonly #tokens: TokenView | undefined;

  /** Loads LangGraph's stream modes only if one is asked for. */
  static async open(flags: DriveFlags): Promise<Reporter> {
    const { stream } = flags;
    if (!stream || stream === "tokens" || stream === "events") return new Reporter(flags);
    return new Reporter(flags, (await import("@graph/formats/graphforge")).streamAs(stream, printLine));
  }

  private constructor(flags: DriveFlags, chunks?: Listener) {
    const { stream, json, quiet } = flags;
    this.#flags = flags;
    this.#chunks = chunks;
    if (stream === "tokens" && !json) {
      this.#tokens = new TokenView(!quiet && process.stdout.isTTY);
      this.#views.push(this.#tokens);
    } else if (stream === "tokens" || stream === "events") {
      this.#views.push({
        hear: (event) => (stream === "events" || event.event === "token") && printLine(event),
      });
    }

    // Progress would break into a stream that shares its terminal.
    if (quiet || (stream && process.stdout.isTTY)) return;
    const canRedraw = process.stderr.isTTY && process.env.TERM !== "dumb" && !stream;
    this.#views.push(canRedraw ? new LiveView() : plainView());
  }

  hear(event: RunEvent, run: Parameters<Listener>[1]): void {
    this.#chunks?.(event, run);
    if (event.event === "warning") warn(event.code, event.message);
    for (const view of this.#views) view.hear(event);
  }

  rest(): void {
    for (const view of this.#views) view.rest?.();
  }

  printResult(result: RunResult, report: unknown): void {
    const { stream, json } = this.#flags;
    if (this.#chunks && !json) return;
    if (stream && !this.#tokens) printLine({ event: "end", at: Date.now(), result });
    else if (json) printJson(report);
    else if (result.ok && !this.#tokens?.endedWith(result.output)) print(valueText(result.output));
  }
}
