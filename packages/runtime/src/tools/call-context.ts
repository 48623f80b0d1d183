import { GraphError } from "@graph/spec/errors";
import { isObject, toJson } from "@graph/spec/json";
import { isMedia, writesOfTool } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { Attachment, Message } from "../extensions/provider.ts";
import type { ToolCallContext } from "../extensions/tool.ts";
import type { MemoryWrite } from "../extensions/writes.ts";
import type { Job } from "../jobs/job.ts";
import { NodeNames } from "../jobs/node-names.ts";
import { readUpdate } from "../jobs/updates.ts";
import { attachmentOf } from "../models/history/parts.ts";
import { keyOf, stemIn, usedKeysOf } from "../scheduler/keys.ts";
import type { Visit } from "../scheduler/run.ts";
import type { State } from "../scheduler/state.ts";
import { stateAfterCalls } from "./writes.ts";

const isAttachment = (given: unknown): boolean =>
  isMedia(given) ||
  (isObject(given) && typeof given.mediaType === "string" && typeof (given.data ?? given.url) === "string");

function partOf(visit: Visit): ToolCallContext["partOf"] {
  const { id, start } = visit.frame.run;
  let item: Visit | undefined = visit;
  while (item && item.index < 0) item = item.parent;
  return { run: `${id}@${start.at}`, item: item ? keyOf(item) : null, visit: keyOf(visit) };
}

const refusedUpdates = new WeakSet<object>();

/** Whether `update` threw it. The same codes may come from a run that a tool began itself. */
export const isRefusedUpdate = (error: unknown): boolean => refusedUpdates.has(Object(error));

/** The request of a model that a call answers. */
export interface Asked {
  /** As the model gave it. */
  id: string;
  /** The conversation before the reply that has the call. */
  messages(): Message[];
}

/** The context of one call. Its functions work when taken out of it. */
export class CallContext extends NodeNames implements ToolCallContext {
  /** What the tool last gave to `show`. */
  shown: { value: string; attachments?: readonly Attachment[] } | undefined;
  readonly partOf: ToolCallContext["partOf"];
  readonly progress: ToolCallContext["progress"];
  /** What the tool has given to `update`. */
  readonly writes: Change[] = [];
  /** What a `memory` tool writes. */
  readonly remembered: MemoryWrite[] = [];
  /** Undefined if a node made the call. */
  readonly asked: Asked | undefined;
  readonly #job: Job;
  readonly #tool: string;
  #tried: State | undefined;

  constructor(job: Job, call: string, tool: string, key: string, asked?: Asked) {
    super(job, key);
    this.asked = asked;
    this.#job = job;
    this.#tool = tool;
    this.partOf = partOf(job.visit);
    this.progress = ({ progress, total, message }) =>
      job.toolProgress(call, tool, {
        ...(Number.isFinite(progress) && { progress }),
        ...(Number.isFinite(total) && { total }),
        ...(message && { message: job.services.environment.hide(String(message)) }),
      });
  }

  /** Whether an earlier attempt has made this very call, with success. */
  get hasHadEffect(): boolean {
    return usedKeysOf(this.#job.visit).under(stemIn(this.key)).includes(this.key);
  }

  /** With the writes of the visit's finished calls. */
  override get state(): ToolCallContext["state"] {
    const { tools } = this.#job.visit.frame.graph.plan;
    return Object.values(tools).some(({ writes }) => writes)
      ? stateAfterCalls(this.#job).view()
      : super.state;
  }

  readonly update: ToolCallContext["update"] = (patch) => {
    const { graph } = this.#job.visit.frame;
    const tool = this.#tool;
    try {
      const writes = readUpdate(
        patch,
        writesOfTool(graph.plan, tool),
        (field) => `The tool "${tool}" updates "${field}", which is not in its "writes". Add it there.`,
      );
      // Tried now, since a write that is stored with the call's result would fail every resume too.
      this.#tried ??= stateAfterCalls(this.#job).preview([]);
      this.#tried.write(writes);
      this.writes.push(...writes);
    } catch (error) {
      refusedUpdates.add(Object(error));
      throw error;
    }
  };

  readonly show: ToolCallContext["show"] = (text, attachments = []) => {
    if (typeof text !== "string" || !Array.isArray(attachments) || !attachments.every(isAttachment)) {
      throw new GraphError(
        "invalid-tool",
        'show() takes text, and a list of media values or attachments, each with a "mediaType" and base64 "data" or a "url".',
      );
    }
    const copies = toJson(
      attachments.map((each) => (isMedia(each) ? attachmentOf(each) : each)),
      "The attachments",
    ) as unknown as Attachment[];
    this.shown = { value: text, ...(copies.length > 0 && { attachments: copies }) };
  };
}
