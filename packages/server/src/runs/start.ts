import type { Graph, HostedRun, RunOptions, RunResult } from "@graph/runtime";
import { HOOK_SECRETS } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { notAllowed } from "../folder/gatekeeper.ts";
import type { Caller } from "../http/caller.ts";
import { type Call, JsonResponse } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import type { Run } from "../routes/types.ts";
import { runFor } from "../tenants/view.ts";

/** A browser would take these two for steps in a path. */
export function newRunId(given: string | undefined): string {
  if (given === "." || given === "..")
    throw new GraphError("invalid-call", `A run cannot be named "${given}".`);
  return given ?? crypto.randomUUID();
}

/** The options that make a run its caller's. */
export function ownerOf(
  caller: Caller,
  named: string | undefined,
): Pick<RunOptions, "namespace" | "untrusted"> {
  return { namespace: caller.namespace(named), untrusted: caller.tenant !== undefined };
}

/** Every run that a request starts goes through here. */
export async function startRun(
  parts: Parts,
  graph: Graph,
  input: Json | undefined,
  given: RunOptions,
): Promise<HostedRun> {
  const { host, components, gatekeeper, graphFiles } = parts;
  if (given.model?.includes("${") && !gatekeeper.allowsCode)
    throw notAllowed(['"model" reads the environment']);
  const options = { idempotent: true, ...given, id: newRunId(given.id), model: given.model ?? parts.model };
  const isDesigned = components !== undefined && graph.plan.format === components.designer.name;
  if (isDesigned) options.vars = components.varsFor(given.vars);
  Reflect.set(options, HOOK_SECRETS, await graphFiles.hookSecrets());
  const run = await host.start(graph, input, options);
  const path = isDesigned && graph.file && graphFiles.folder.relative(graph.file);
  if (path && graphFiles.folder.stamp(path) !== "") components?.lastRuns.set(path, run.id);
  return run;
}

/** A client that hangs up, or whose token is revoked, gives up its wait for the thread. A run that has begun goes on. */
export async function startUnlessGone(
  parts: Parts,
  graph: Graph,
  input: Json | undefined,
  options: RunOptions,
  { request, caller }: Pick<Call<unknown, unknown>, "request" | "caller">,
): Promise<HostedRun> {
  if (options.thread === undefined || (options.onBusy ?? "reject") === "reject")
    return startRun(parts, graph, input, options);
  const { revoked } = caller.tenant ?? {};
  const gone = revoked ? AbortSignal.any([request.signal, revoked]) : request.signal;
  const waiting = new AbortController();
  const giveUp = (): void =>
    waiting.abort(new GraphError("closed", "The request ended while it waited for its thread."));
  gone.addEventListener("abort", giveUp);
  if (gone.aborted) giveUp();
  try {
    return await startRun(parts, graph, input, { ...options, signal: waiting.signal });
  } finally {
    gone.removeEventListener("abort", giveUp);
  }
}

/** The run once it has ended or paused. `signal` says that the client has gone. */
export function resultOf(run: HostedRun, signal: AbortSignal): Promise<RunResult> {
  return run.wait({ signal }).catch((error: unknown) => {
    if (!signal.aborted && Object(error).code !== "closed") throw error;
    throw new GraphError("closed", `The server is stopping. Run "${run.id}" goes on once a server is up.`);
  });
}

/** The run once it has ended or paused, or with `wait: false` as it is now. */
export async function respond(
  parts: Parts,
  run: HostedRun,
  wait: boolean,
  { request, caller }: Pick<Call<unknown, unknown>, "request" | "caller">,
): Promise<JsonResponse<Run>> {
  const known = wait ? await resultOf(run, request.signal) : undefined;
  const headers = { "X-Run-Id": encodeURIComponent(run.id) };
  return new JsonResponse(await runFor(parts, caller, run.id, { known }), {
    status: wait ? 200 : 202,
    headers,
  });
}
