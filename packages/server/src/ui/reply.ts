import { explainToCaller } from "@graph/http";
import type { RunEvent, RunResult, Wait } from "@graph/runtime";
import { isSummaryCall } from "@graph/runtime/internal";
import type { Json } from "@graph/spec/json";
import { mediaIn } from "@graph/spec/plan";
import { textBesideFiles } from "../chat/turn.ts";
import type { Audience } from "./audience.ts";
import type { ChatMetadata, Chunk } from "./protocol.ts";
import { ReplyText } from "./reply-text.ts";

type EventOf<Name> = Extract<RunEvent, { event: Name }>;
type Announcement = Extract<Chunk, { type: "tool-input-available" }>;

/** A tool call or a question that the user has been shown, and that has no outcome yet. */
interface Shown {
  announcement: Announcement;
  task: number;
  /** The user sees the call only because they must approve it. */
  hidesResult?: boolean;
  wait?: Wait;
}

/** Names a tool call, its approval or a question. A client looks for it in all of a chat's messages. */
export const partIdOf = (run: string, { task, call }: { task: number; call: string }): string =>
  `${run}:${task}:${call}`;

/** Turns the events of one run into the chunks of one assistant's message. */
export class Reply {
  readonly #run: string;
  readonly #audience: Audience;
  readonly #text = new ReplyText();
  readonly #shown = new Map<string, Shown>();
  #stepHasCalls = false;

  constructor(run: string, audience: Audience) {
    this.#run = run;
    this.#audience = audience;
  }

  start(): Chunk[] {
    return [{ type: "start", messageId: this.#run, messageMetadata: { run: this.#run, status: "running" } }];
  }

  hear(event: RunEvent): Chunk[] {
    if (event.event === "run_start") return [{ type: "start-step" }];
    if (!("task" in event)) return [];
    const { task } = event;
    if (event.event === "wait") return this.#asked(event);
    if (event.event === "answer") return this.#answered(event);
    if (event.event === "tool_result") return this.#returned(event);
    if (event.event === "done" || event.event === "aborted" || event.event === "failure")
      return this.#abandon((shown) => shown.task === task);
    if (!this.#audience.hears(event.node)) return [];
    if (event.event === "tool_call") return this.#show(event, event.tool, event.args);
    if (event.event === "token" && event.kind === "text")
      return [...this.#nextStep(), ...this.#text.add(task, event.text)];
    if (event.event === "model_call") this.#text.breakOff(task);
    if (event.event !== "model_reply" || isSummaryCall(event.call)) return [];
    const whole = event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    return [...this.#nextStep(), ...this.#text.finish(task, whole)];
  }

  /** For a run that has ended or paused. */
  end({ status, output, error }: RunResult<unknown>): Chunk[] {
    const run = this.#run;
    const chunks = this.#text.endAll();
    if (status !== "paused") chunks.push(...this.#abandon(() => true));
    chunks.push(...this.#nextStep());
    if (status === "ok") chunks.push(...this.#answer(output as Json));
    for (const [toolCallId, { wait }] of this.#shown)
      if (wait?.kind === "approval")
        chunks.push({ type: "tool-approval-request", toolCallId, approvalId: toolCallId });
    const errorText = status === "failed" ? explainToCaller(run, error) : undefined;
    const messageMetadata: ChatMetadata = { run, status, ...(errorText && { error: errorText }) };
    const finishReason = status === "ok" ? "stop" : this.#shown.size > 0 ? "tool-calls" : "other";
    return [
      ...chunks,
      { type: "finish-step" },
      { type: "message-metadata", messageMetadata },
      errorText ? { type: "error", errorText } : { type: "finish", finishReason },
    ];
  }

  #answer(output: Json): Chunk[] {
    const { last } = this.#text;
    const answer = output === null ? "" : textBesideFiles(output);
    const isData = typeof output !== "string" && answer === JSON.stringify(output);
    const isSaid = last !== undefined && (isData || last.trim() === answer.trim());
    const files = mediaIn(output).map((data): Chunk => ({ type: "data-media", data }));
    return [...(isSaid || (answer === "" && files.length > 0) ? [] : this.#text.finish(0, answer)), ...files];
  }

  /**
   * `sendAutomaticallyWhen` looks at a message's last step. So all that is open must be in that step, and calls that
   * are over must not, or the client would send the message again and again.
   */
  #nextStep(): Chunk[] {
    if (!this.#stepHasCalls || this.#shown.size > 0 || this.#text.isOpen) return [];
    this.#stepHasCalls = false;
    return [{ type: "finish-step" }, { type: "start-step" }];
  }

  #show(event: EventOf<"tool_call" | "wait">, toolName: string, input: Json, more?: Partial<Shown>): Chunk[] {
    const toolCallId = partIdOf(this.#run, event);
    const announcement: Announcement = { type: "tool-input-available", toolCallId, toolName, input };
    const step = this.#shown.has(toolCallId) ? [] : this.#nextStep();
    this.#shown.set(toolCallId, { announcement, task: event.task, ...more });
    this.#stepHasCalls = true;
    return [...step, announcement];
  }

  #asked(wait: EventOf<"wait">): Chunk[] {
    if (!this.#audience.mayAnswer(wait)) return [];
    const { prompt, choices, form, tool, args = null } = wait;
    if (tool === undefined) return this.#show(wait, "question", { prompt, choices, form } as Json, { wait });
    const shown = this.#shown.get(partIdOf(this.#run, wait));
    if (!shown) return this.#show(wait, tool, args, { wait, hidesResult: true });
    shown.wait = wait;
    return [];
  }

  #answered(event: EventOf<"answer">): Chunk[] {
    const toolCallId = partIdOf(this.#run, event);
    const shown = this.#shown.get(toolCallId);
    if (!shown?.wait) return [];
    const { kind } = shown.wait;
    shown.wait = undefined;
    // Announcing it again takes the part out of the state in which a client would send the approval.
    if (kind === "approval") return event.value.choice === "approve" ? [shown.announcement] : [];
    this.#shown.delete(toolCallId);
    return [{ type: "tool-output-available", toolCallId, output: event.value }];
  }

  #returned(event: EventOf<"tool_result">): Chunk[] {
    const toolCallId = partIdOf(this.#run, event);
    const shown = this.#shown.get(toolCallId);
    if (!shown) return [];
    this.#shown.delete(toolCallId);
    const { error, value = null } = event;
    if (error?.code === "rejected") return [{ type: "tool-output-denied", toolCallId }];
    // Its message may quote anything that the tool has seen.
    if (error) return [{ type: "tool-output-error", toolCallId, errorText: "The tool failed." }];
    return [{ type: "tool-output-available", toolCallId, output: shown.hidesResult ? null : value }];
  }

  #abandon(isOver: (shown: Shown) => boolean): Chunk[] {
    return [...this.#shown].flatMap(([toolCallId, shown]): Chunk[] => {
      if (!isOver(shown)) return [];
      this.#shown.delete(toolCallId);
      if (shown.wait?.kind === "approval") return [{ type: "tool-output-denied", toolCallId }];
      const errorText = shown.wait ? "It was not answered." : "It was stopped before its result was known.";
      return [{ type: "tool-output-error", toolCallId, errorText }];
    });
  }
}
