import type { Graph, RunOptions } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { notAllowed } from "../folder/gatekeeper.ts";
import { JsonResponse } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import type { Run } from "../routes/types.ts";
import type { Begun } from "./calls.ts";

/** A browser would take these two for steps in a path. */
export function newRunId(given: string | undefined): string {
  if (given === "." || given === "..")
    throw new GraphError("invalid-call", `A run cannot be named "${given}".`);
  return given ?? crypto.randomUUID();
}

/** Every run that a request starts goes through here. */
export async function startRun(
  parts: Parts,
  graph: Graph,
  input: Json | undefined,
  given: RunOptions,
): Promise<Begun> {
  const { runtime, calls, components, gatekeeper, library } = parts;
  if (given.model?.includes("${") && !gatekeeper.allowsCode)
    throw notAllowed(['"model" reads the environment']);
  const options = { ...given, id: newRunId(given.id), model: given.model ?? parts.model, idempotent: true };
  const isDesigned = graph.plan.format === components.designer.name;
  if (isDesigned) options.vars = components.varsFor(given.vars);
  // A retry must not be told that a start was refused while its run goes on.
  const isExempt = calls.isFull && (await runtime.get(options.id).then(Boolean, () => false));
  const begun = await calls.begin(
    options.id,
    (hooks) => runtime.run(graph, input, { ...options, ...hooks }),
    { isExempt },
  );
  const path = isDesigned && graph.file && library.folder.relative(graph.file);
  if (path && library.folder.stamp(path) !== "") components.lastRuns.set(path, begun.id);
  return begun;
}

/** The run once it has come to rest, or with `wait: false` as it is now. */
export async function respond(
  { calls, history }: Parts,
  begun: Begun,
  wait: boolean,
  request: Request,
): Promise<JsonResponse<Run>> {
  const known = wait ? await calls.rested(begun, request.signal) : undefined;
  const headers = { "X-Run-Id": encodeURIComponent(begun.id) };
  return new JsonResponse(await history.run(begun.id, { known }), { status: wait ? 200 : 202, headers });
}
