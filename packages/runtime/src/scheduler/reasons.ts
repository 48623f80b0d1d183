import type { ErrorInfo } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import type { Visit } from "./run.ts";

/** A command's output is left out, since only an error's message has its credentials hidden. */
function reasonOf({ error, path, index }: Visit): JsonObject {
  const { code, message, node = path } = error as ErrorInfo;
  return Object.freeze({ code, message, node, ...(index >= 0 && { index }) });
}

/** What `errors` has for a node whose visit has ended. For a map it is a list. */
export function reasonsOf(visit: Visit): Json | undefined {
  if (!visit.node.each) return visit.error && reasonOf(visit);
  const failed = visit.error ? [visit] : (visit.items?.failed.flatMap((item) => item ?? []) ?? []);
  return Object.freeze(failed.map(reasonOf));
}
