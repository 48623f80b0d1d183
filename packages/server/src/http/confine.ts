import { GraphError } from "@graph/spec/errors";
import { isObject, type Json, toText } from "@graph/spec/json";
import type { Caller } from "./caller.ts";
import type { Call, Route } from "./route.ts";

/** Before the body is read, so that the answer says nothing of what the route would have made of it. */
export function admit({ tenants }: Route, caller: Caller, { url }: Request): void {
  if (!caller.tenant) return;
  if (tenants === "refused")
    throw new GraphError("forbidden", "Only the server's operator may use this route.");
  for (const named of new URL(url).searchParams.getAll("namespace")) caller.namespace(named || undefined);
}

/** A tenant's call, with its namespace wherever the route takes one, and its run's stored id. */
export async function confined<Query extends object>(
  row: Route,
  call: Call<unknown, Query>,
): Promise<Call<unknown, Query>> {
  const { caller, query, param } = call;
  if (!caller.tenant) return call;
  const { namespace, revoked } = caller.tenant;
  // A body may take any time to arrive.
  revoked?.throwIfAborted();
  // A body whose schema names no fields is the caller's own data.
  const fields = row.body?.properties;
  const body = call.body as Json;
  if (fields && isObject(body) && body.namespace !== undefined) caller.namespace(toText(body.namespace));
  return {
    ...call,
    query: row.query?.namespace ? { ...query, namespace } : query,
    body: fields?.namespace && isObject(body) ? { ...body, namespace } : body,
    param: row.tenants === "own-run" ? await caller.runId(param) : param,
  };
}
