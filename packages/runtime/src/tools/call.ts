import { type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import { isObject, type Json, type JsonSchema, toJson } from "@graph/spec/json";
import { holdsMedia } from "@graph/spec/plan";
import type { Job } from "../jobs/job.ts";
import type { BoundTool, ToolOutcome } from "./bind.ts";
import { type Asked, CallContext, isRefusedUpdate } from "./call-context.ts";
import { CallKeys } from "./call-keys.ts";
import { callGraph } from "./graph-tool.ts";
import { Toolbox } from "./toolbox.ts";
import { inWritingOrder, refuseUndeclaredWrites, showWrites } from "./writes.ts";

const APPROVAL_FORM: JsonSchema = {
  type: "object",
  properties: { choice: { type: "string", enum: ["approve", "reject"] }, reason: { type: "string" } },
  required: ["choice"],
  additionalProperties: false,
};

export const APPROVAL = { choices: ["approve", "reject"], form: APPROVAL_FORM };

/** No model can log in, or mend a tool's write to the state. */
export const isBeyondModel = (error: unknown): boolean =>
  isRefusedUpdate(error) || (GraphError.is(error) && error.code === "missing-login");

/**
 * Makes one journalled tool call. A failure of the tool is an outcome, for the caller to show or throw.
 * `tool` may be the error that says why there is no such tool. A call that a node makes itself was not `asked`.
 */
export async function callTool(
  job: Job,
  call: string,
  name: string,
  tool: BoundTool | GraphError,
  args: Json,
  asked?: Asked,
): Promise<ToolOutcome> {
  const { visit, services } = job;
  const finished = visit.records.get("tool_result", call);
  if (finished) return finished;
  if (!GraphError.is(tool)) refuseUndeclaredWrites(visit, name);

  let outcome: ToolOutcome | undefined;
  let complete: unknown;
  // With what the store says of their media.
  let checked = args;
  job.callKeys ??= new CallKeys(visit, services.environment);
  const { key, isRecorded } = job.callKeys.keyFor(
    call,
    name,
    args,
    GraphError.is(tool) ? null : tool.fixed(visit),
  );
  await job.busy(async () => {
    if (!isRecorded) await job.record({ event: "tool_call", call, tool: name, args, key });
    try {
      if (GraphError.is(tool)) throw tool;
      if (holdsMedia(tool.input) && isObject(args)) {
        const { takeIn } = await import("../media/of-job.ts");
        checked = await takeIn(job, tool.input, args, `An argument for "${name}"`, "invalid-arguments");
      }
      complete = await tool.complete(checked, visit);
    } catch (error) {
      // The model can mend its arguments. It cannot mend the graph or the environment.
      if (GraphError.is(error) && !["invalid-arguments", "unknown-tool"].includes(error.code)) throw error;
      outcome = { error: errorInfo(error, "invalid-arguments") };
    }
  });
  const finish = async (ended: ToolOutcome): Promise<ToolOutcome> => {
    await job.busy(() => job.record({ event: "tool_result", call, tool: name, ...ended }));
    if (ended.writes) showWrites(job, call, ended.writes);
    return ended;
  };
  if (outcome || GraphError.is(tool)) return finish(outcome as ToolOutcome);
  const newContext = (): CallContext => new CallContext(job, call, tool.name, key, asked);
  const { asksFirst } = tool;
  // Once asked, it stays asked, whatever a condition would say now.
  let mustAsk = visit.records.get("wait", call) !== undefined || tool.needsApproval(checked, visit);
  try {
    if (asksFirst) mustAsk ||= await job.busy(() => asksFirst(complete, newContext()));
  } catch (error) {
    return finish({ error: errorInfo(error, "tool-failed") });
  }
  const refusal = mustAsk && (await seekApproval(job, call, tool, checked));
  if (refusal) return finish(refusal);
  return inWritingOrder(job, name, async () => finish(await run(job, call, tool, complete, newContext)));
}

/** Gives the outcome of a call that is rejected. */
async function seekApproval(
  job: Job,
  call: string,
  tool: BoundTool,
  args: Json,
): Promise<ToolOutcome | undefined> {
  const prompt = `Allow "${job.visit.path}" to call ${tool.name}?`;
  const question = { prompt, ...APPROVAL, tool: tool.name, args };
  const { choice, reason } = await job.ask(call, { kind: "approval", ...question });
  if (choice === "approve") return undefined;
  return { error: rejection(reason) };
}

export function rejection(reason: Json | undefined): ErrorInfo {
  return { code: "rejected", message: `A person rejected this call${reason ? `: ${reason}` : "."}` };
}

function run(
  job: Job,
  call: string,
  tool: BoundTool,
  args: unknown,
  newContext: () => CallContext,
): Promise<ToolOutcome> {
  if (tool.isGraph) return callGraph(job, call, tool.name, args);
  const invoke = async (): Promise<ToolOutcome> => {
    const context = newContext();
    try {
      const value = await tool.run(args, context);
      const writes = context.writes.length > 0 && { writes: [...context.writes] };
      if (context.asked && context.shown) return { ...context.shown, ...writes };
      const remembered = context.remembered.length > 0 && { remembered: context.remembered };
      return { value: toJson(value, `The result of the tool "${tool.name}"`), ...writes, ...remembered };
    } catch (error) {
      // The call keeps no result, so a resume makes it again.
      if (isBeyondModel(error)) throw error;
      return { error: errorInfo(error, "tool-failed") };
    }
  };
  return job.busy(() => job.admission.run(job, invoke));
}

/** For a `tool` node and `context.tool`, where a failure is an exception. */
export async function callToolByName(job: Job, call: string, name: string, args: Json): Promise<Json> {
  const { visit, services } = job;
  const { value = null, error } =
    visit.records.get("tool_result", call) ??
    (await callTool(
      job,
      call,
      name,
      await job.busy(() => services.use(Toolbox).findOne(name, visit.frame.graph.plan, job.warn.bind(job))),
      args,
    ));
  if (error) throw new GraphError(error.code, error.message);
  return value;
}
