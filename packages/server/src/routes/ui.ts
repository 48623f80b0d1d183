import { checkName } from "@graph/runtime/internal";
import type { Route } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import { ownerOf, startRun } from "../runs/start.ts";
import { mayAnswer } from "../tenants/staff.ts";
import { uiRoutes } from "../ui/routes.ts";
import { offeredGraph } from "./offer.ts";

/** Each valid graph that the caller may start, as a chat for `useChat`. */
export function folderUiRoutes(parts: Parts, onWarning: (message: string) => void): Route[] {
  const { runtime, host } = parts;
  return uiRoutes(async ({ param, query: { namespace }, caller }, suffix) => {
    checkName("namespace", namespace);
    const graph = await offeredGraph(
      parts,
      caller,
      param.slice(0, Math.max(param.length - suffix.length, 0)),
    );
    const { tenant } = caller;
    return {
      runtime,
      host,
      graph,
      namespace,
      mayAnswer: tenant && ((wait, plan) => mayAnswer(parts, tenant, plan, wait)),
      onWarning,
      start: (input, options) => startRun(parts, graph, input, { ...options, ...ownerOf(caller, namespace) }),
    };
  });
}
