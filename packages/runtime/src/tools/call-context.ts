import { GraphError } from "@graph/spec/errors";
import { isObject, toJson } from "@graph/spec/json";
import type { Attachment } from "../extensions/provider.ts";
import type { ToolCallContext } from "../extensions/tool.ts";
import type { Job } from "../jobs/job.ts";
import { NodeNames } from "../jobs/node-names.ts";
import { keyOf } from "../scheduler/keys.ts";
import type { Visit } from "../scheduler/run.ts";

const isAttachment = (given: unknown): boolean =>
  isObject(given) && typeof given.mediaType === "string" && typeof (given.data ?? given.url) === "string";

function partOf(visit: Visit): ToolCallContext["partOf"] {
  const { id, start } = visit.frame.run;
  let item: Visit | undefined = visit;
  while (item && item.index < 0) item = item.parent;
  return { run: `${id}@${start.at}`, item: item ? keyOf(item) : null, visit: keyOf(visit) };
}

/** The context of one call. Its functions work when taken out of it. */
export class CallContext extends NodeNames implements ToolCallContext {
  /** What the tool last gave to `show`. */
  shown: { value: string; attachments?: readonly Attachment[] } | undefined;
  readonly partOf: ToolCallContext["partOf"];
  readonly progress: ToolCallContext["progress"];

  constructor(job: Job, call: string, tool: string, key: string) {
    super(job, key);
    this.partOf = partOf(job.visit);
    this.progress = ({ progress, total, message }) =>
      job.toolProgress(call, tool, {
        ...(Number.isFinite(progress) && { progress }),
        ...(Number.isFinite(total) && { total }),
        ...(message && { message: job.services.environment.hide(String(message)) }),
      });
  }

  readonly show: ToolCallContext["show"] = (text, attachments = []) => {
    if (typeof text !== "string" || !Array.isArray(attachments) || !attachments.every(isAttachment)) {
      throw new GraphError(
        "invalid-tool",
        'show() takes text, and a list of attachments, each with a "mediaType" and base64 "data" or a "url".',
      );
    }
    const copies = toJson(attachments, "The attachments") as unknown as Attachment[];
    this.shown = { value: text, ...(copies.length > 0 && { attachments: copies }) };
  };
}
