import type { Visit } from "./run.ts";

/** The paths that name a visit, as `findNode` reads them, the most specific first. */
export function pathsOf(visit: Visit): string[] {
  const names = visit.index >= 0 ? [String(visit.index), "each"] : [visit.node.plan.id];
  return visit.parent
    ? pathsOf(visit.parent).flatMap((outer) => names.map((name) => `${outer}/${name}`))
    : names;
}
